apiVersion: seatrial.dev/v1
kind: Scenario
description: A change that is made while the operator is down is acted on when it returns.
extends: widgets.yaml
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - kill: controller/operator
    down: 300ms
  - patch: widget/a
    merge: {spec: {color: blue}}
  - expect: configmap/a-config
    match: {data: {color: blue}}
