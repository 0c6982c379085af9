apiVersion: v1
kind: ConfigMap
metadata:
  name: a
  namespace: a-namespace-that-the-run-overrules
  labels: {copy: "true"}
data: {colour: red}
