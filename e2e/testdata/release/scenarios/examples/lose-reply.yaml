apiVersion: seatrial.dev/v1
kind: Scenario
description: A create that seems to have failed, and has not, makes no second password.
extends: widgets.yaml
steps:
  - inject: lose-reply
    when: {verb: create, resource: secrets}
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - expect: secret
    count: 1
