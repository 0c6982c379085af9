apiVersion: seatrial.dev/v1
kind: Scenario
steps:
  - apply: ../pod.yaml
  - {patch: pod/p, subresource: stauts, merge: {status: {reason: x}}}
