apiVersion: seatrial.dev/v1
kind: Scenario
description: A slow link to the API leads to no second password.
extends: widgets.yaml
steps:
  - slow: controller/operator
    from: [apiserver]
    by: 20ms
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - expect: secret
    count: 1
