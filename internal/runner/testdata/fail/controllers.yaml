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
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: log-of-a-leader-that-never-comes
timeout: 30s
controllers:
  copier: {func: copier, replicas: 2}
steps:
  - {log: controller/copier/leader, matches: copied, within: 50ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: metric-of-a-leader-that-never-comes
timeout: 30s
controllers:
  copier: {func: copier, replicas: 2, metrics: "127.0.0.1:${{ port('metrics') }}"}
steps:
  - {metric: controller/copier/leader, series: up, within: 50ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: missing-program
controllers:
  absent:
    command: [no-such-program]
steps:
  - sleep: 1ms
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: kill-of-what-does-not-run
controllers:
  copier: {func: copier, autostart: false}
steps:
  - kill: controller/copier
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: log-that-only-a-note-matches
controllers:
  noted: {command: [sh, -c, "echo 'seatrial: a note'; exec sleep 600"]}
steps:
  - {log: controller/noted, matches: a note, within: 50ms}
