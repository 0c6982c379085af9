apiVersion: kuttl.dev/v1beta1
kind: TestStep
delete:
  - {apiVersion: example.com/v1, kind: Widget, name: a}
