apiVersion: seatrial.dev/v1
kind: Scenario
description: When the leader freezes, the other replica takes over.
extends: widgets.yaml
controllers:
  operator:
    replicas: 2
    args:
      - --bug=${{ vars.bug }}
      - --leader-elect
      - --leader-election-namespace=${{ ns }}
      - --lease-duration=3s
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - freeze: controller/operator/leader
  - patch: widget/a
    merge: {spec: {color: blue}}
  - expect: configmap/a-config
    match: {data: {color: blue}}
