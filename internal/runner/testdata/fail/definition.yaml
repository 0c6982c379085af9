apiVersion: seatrial.dev/v1
kind: Scenario
name: crd-that-the-api-server-refuses
crds: [../misnamed.yaml]
steps:
  - sleep: 1ms
