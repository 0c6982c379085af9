apiVersion: seatrial.dev/v1
kind: Scenario
name: a-rewind-has-fired-when-its-step-ends
extends: ../copier.yaml
steps:
  - mark: empty
  - apply: ../source.yaml
  - log: controller/copier
    matches: copied a
  - {inject: rewind, to: empty, for: 1ms}
  - settle: 300ms
