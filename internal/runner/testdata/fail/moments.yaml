apiVersion: seatrial.dev/v1
kind: Scenario
name: await-of-a-request-that-never-comes
extends: ../copier.yaml
steps:
  - {inject: delay, by: 1m, when: {verb: delete, resource: secrets}, name: held}
  - {await: held, within: 100ms}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: await-of-what-is-no-inject
extends: ../copier.yaml
steps:
  - {partition: controller/copier, name: cut}
  - await: cut
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: line-that-must-be-missing
extends: ../copier.yaml
steps:
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - {log: controller/copier, matches: copied a, missing: true}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: patch-that-may-be-rejected-changes-nothing
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, immutable: true, data: {k: old}}
  - {patch: configmap/a, merge: {data: {k: new}}, mayBeRejected: true}
  - {expect: configmap/a, match: {data: {k: new}}, within: 10ms}
