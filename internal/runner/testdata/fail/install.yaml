apiVersion: seatrial.dev/v1
kind: Scenario
name: account-that-nothing-binds
install: ../install/unbound.yaml
controllers:
  echo: {command: ../install/echo.sh, workload: copier}
steps:
  - sleep: 1m
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: objects-that-do-not-fit
install: ../install/misspelt.yaml
steps:
  - expect: configmap/a
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: release-that-is-not-there
steps:
  - {helm: uninstall, release: notes}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: hook-that-fails
install: {chart: ../install/chart, set: {hook: failing}}
pods: [{image: failing, exitCode: 1}]
steps:
  - expect: job/hook
