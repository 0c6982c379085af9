apiVersion: seatrial.dev/v1
kind: Scenario
description: A partition and an API fault outlast an upgrade, and a freeze ends with the process.
extends: ../../../scenarios/examples/releases.yaml
matrix:
  network: [loopback, auto]
network: ${{ vars.network }}
startAt: previous
steps:
  - {inject: error, when: {verb: create, resource: secrets}}
  - freeze: controller/operator
  - upgrade: current
  - apply: ../../../scenarios/examples/widget.yaml
  - {expect: widget/a, condition: Ready}
  - {partition: controller/operator, from: apiserver, name: cut}
  - {patch: widget/a, merge: {spec: {size: 2}}}
  - upgrade: previous
  - {expect: statefulset/a, match: {spec: {replicas: 1}}, within: 0s, for: 1s}
  - heal: cut
  - {expect: statefulset/a, match: {spec: {replicas: 2}}}
  - chaos: [{upgrade: current}, {upgrade: previous}, {kill: controller/operator}]
    for: 3s
    every: 300ms
  - delete: widget/a
