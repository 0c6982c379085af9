apiVersion: seatrial.dev/v1
kind: Scenario
name: not-met
steps:
  - apply: ../source.yaml
  - {expect: cm/a, match: {data: {colour: blue}}, within: 50ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: not-absent
steps:
  - apply: ../source.yaml
  - {absent: configmap, within: 50ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: not-for-long
steps:
  - apply: ../pod.yaml
  - {expect: pod/p, condition: Ready}
  - {unready: pod/p, for: 1s}
  - {expect: pod/p, condition: Ready=False, for: 30s}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: never-sees-a-single-revision
never:
  - {expect: configmap, match: {data: {colour: green}}}
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: red}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: green}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: red}}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: always-ends-a-wait
always:
  - check: objects('secret').size() == 0
extends: ../copier.yaml
steps:
  - apply: ../source.yaml
  - sleep: 5m
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: out-of-order
steps:
  - apply: ../source.yaml
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
  - order: [{expect: cm/b}, {expect: cm/a}]
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: order-that-never-changes
steps:
  - apply: ../source.yaml
  - mark: late
  - {order: [{expect: cm/a}], since: late, within: 50ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: timeout
timeout: 100ms
steps:
  - sleep: 1m
