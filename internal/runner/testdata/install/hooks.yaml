apiVersion: v1
kind: Pod
metadata: {name: heavy, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "10"}}
spec: {restartPolicy: Never, containers: [{name: hook, image: hook}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: light, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "9"}}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: hook, image: hook}]}}
