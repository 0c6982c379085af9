apiVersion: seatrial.dev/v1
kind: Scenario
description: A widget is as ready as its pods.
extends: widgets.yaml
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - unready: pod/a-0
    name: sick
  - expect: widget/a
    condition: Ready=False
  - heal: sick
  - expect: widget/a
    condition: Ready
