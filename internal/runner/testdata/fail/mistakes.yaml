apiVersion: seatrial.dev/v1
kind: Scenario
name: unknown-kind
steps:
  - expect: deploymnet/web
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: unknown-kind-applied
steps:
  - apply: {apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: unknown-field-matched
steps:
  - {expect: pod/p, match: {status: {phaze: Running}}}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: unknown-field-applied
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dta: {a: b}}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: singular-resource
extends: ../copier.yaml
steps:
  - {requests: controller/copier, when: {resource: secret}, max: 0}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: unknown-func
controllers:
  c: {func: copyer}
steps:
  - sleep: 1ms
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: cluster-scoped-write-in-a-shared-run
steps:
  - run: kubectl create priorityclass urgent --value 1
