apiVersion: seatrial.dev/v1
kind: Scenario
name: lasts-counts-from-the-first-hit
extends: ../copier.yaml
steps:
  - {inject: lag, lasts: 50ms}
  - sleep: 200ms
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
