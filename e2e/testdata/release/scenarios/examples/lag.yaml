apiVersion: seatrial.dev/v1
kind: Scenario
description: A cache that has yet to show the password leads to no second one.
extends: widgets.yaml
steps:
  - inject: lag
    name: late
    resource: secrets
  - apply: widget.yaml
  - expect: pod/a-0
    condition: Ready
  - heal: late
  - expect: widget/a
    condition: Ready
  - expect: secret
    count: 1
