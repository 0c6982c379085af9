apiVersion: seatrial.dev/v1
kind: Scenario
name: accepted
steps:
  - {apply: ../source.yaml, rejected: no}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: rejected
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: a}}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: not-gone
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
  - {delete: cm/held, within: 1s}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: exit-code
steps:
  - run: echo out; exit 4
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: stdout
steps:
  - {run: echo out, stdout: ^in$}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: too-many-requests
extends: ../copier.yaml
steps:
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - {requests: controller/copier, when: {verb: write}, max: 0}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: no-such-line
extends: ../copier.yaml
steps:
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - {log: controller/copier, matches: copied b, within: 50ms}
