apiVersion: seatrial.dev/v1
kind: Scenario
name: hot-loop
controllers:
  copier: {func: copier, args: [--restless]}
steps:
  - apply: ../source.yaml
  - expect: secret/a
  - {settle: 2s, within: 1s}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: exit-that-nothing-caused
controllers:
  quitter: {command: [sh, -c, "echo cannot go on; exit 7"]}
steps:
  - sleep: 1m
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: write-that-is-refused
extends: ../copier.yaml
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {copy: "true"}}, data: {"-": not an annotation}}
  - {expect: secret/a, within: 2s}
