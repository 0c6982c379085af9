apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: lifecycle
spec:
  steps:
    - try:
        - apply:
            resource: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1, color: red}}
        - assert:
            resource:
              apiVersion: example.com/v1
              kind: Widget
              metadata: {name: a}
              status:
                (conditions[?type == 'Ready']): [{status: "True"}]
    - try:
        - patch:
            resource: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {color: blue}}
        - assert:
            resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a-config}, data: {color: blue}}
