apiVersion: seatrial.dev/v1
kind: Scenario
name: a-stopped-controller-catches-up
extends: ../copier.yaml
steps:
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - {stop: controller/copier}
  - {patch: cm/a, merge: {data: {colour: blue}}}
  - {expect: secret/a, match: {metadata: {annotations: {colour: red}}}, for: 200ms}
  - heal: all
  - {expect: secret/a, match: {metadata: {annotations: {colour: blue}}}}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-partitioned-controller-catches-up
extends: ../copier.yaml
steps:
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - {partition: controller/copier, from: [apiserver]}
  - {patch: cm/a, merge: {data: {colour: blue}}}
  - {expect: secret/a, match: {metadata: {annotations: {colour: red}}}, for: 200ms}
  - heal: all
  - {expect: secret/a, match: {metadata: {annotations: {colour: blue}}}}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-lagging-controller-catches-up
extends: ../copier.yaml
steps:
  - apply: ../source.yaml
  - {log: controller/copier, matches: copied a}
  - {inject: lag, when: {resource: configmaps}}
  - {patch: cm/a, merge: {data: {colour: blue}}}
  - {expect: secret/a, match: {metadata: {annotations: {colour: red}}}, for: 200ms}
  - heal: all
  - {expect: secret/a, match: {metadata: {annotations: {colour: blue}}}}
