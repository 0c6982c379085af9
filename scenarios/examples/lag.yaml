apiVersion: seatrial.dev/v1
kind: Scenario
description: A cache that has yet to show the password leads to no second one.
extends: widgets.yaml
steps:
  - inject: lag
    resource: secrets
    for: 500ms
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - expect: secret
    count: 1
