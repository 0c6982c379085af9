apiVersion: seatrial.dev/v1
kind: Scenario
description: Webhooks stay in force across upgrades that come in the middle of operations, on a shared control plane and on one's own.
extends: ../../../scenarios/examples/widgets.yaml
matrix:
  isolation: [namespace, cluster]
isolation: ${{ vars.isolation }}
webhooks: [../../../scenarios/examples/deployment.yaml]
controllers:
  operator: {deployment: ../../../scenarios/examples/deployment.yaml}
versions:
  previous:
    controllers: {operator: {env: {RELEASE: previous}}}
startAt: previous
steps:
  - {upgrade: current, when: {verb: create, resource: secrets}}
  - apply: ../../../scenarios/examples/widget.yaml
  - {expect: widget/a, condition: Ready}
  - {patch: widget/a, merge: {spec: {size: 0}}, rejected: must keep one}
  - {upgrade: previous, when: {verb: update, resource: statefulsets}}
  - {patch: widget/a, merge: {spec: {size: 2}}}
  - {expect: statefulset/a, match: {spec: {replicas: 2}}}
  - {patch: widget/a, merge: {spec: {size: 0}}, rejected: must keep one}
  - {expect: widget/a, match: {status: {readyPods: 2}}}
