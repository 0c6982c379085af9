apiVersion: seatrial.dev/v1
kind: Scenario
extends: noting.yaml
explore:
  masks:
    - ConfigMap:data.startedWith
