apiVersion: seatrial.dev/v1
kind: Scenario
description: An upgrade of the chart brings webhooks and a looser policy, and going back takes them away.
matrix:
  issuer: [cert-manager, helm]
install:
  - chart: ../../../examples/widget-operator/charts/widget-operator
    set: {maxSize: 3, webhook.issuer: "${{ vars.issuer }}"}
controllers:
  operator: {go: ../../../examples/widget-operator/cmd, workload: widget-operator, replicas: 2}
versions:
  previous:
    install:
      - chart: ../../../examples/widget-operator/charts/widget-operator
        set: {maxSize: 2, webhook.enabled: false}
startAt: previous
steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1, color: red}}
  - {expect: widget/a, condition: Ready}
  - {patch: widget/a, merge: {spec: {size: 3}}, rejected: at most 2 pods}
  - {expect: deployment/widget-operator, namespace: widget-operator-system, as: before}

  - upgrade: current
  - unchanged: all
  - {expect: deployment/widget-operator, namespace: widget-operator-system, cel: self.metadata.uid == before.metadata.uid}
  - {patch: widget/a, merge: {spec: {size: 0}}, rejected: must keep one}
  - {patch: widget/a, merge: {spec: {size: 3}}}
  - {expect: widget/a, match: {status: {readyPods: 3}}}
  - kill: controller/operator/leader

  - upgrade: previous
  - {patch: widget/a, merge: {spec: {size: 0}}}
  - {absent: service/widget-operator-webhook, namespace: widget-operator-system, within: 0s}
  - {expect: statefulset/a, match: {spec: {replicas: 0}}}
