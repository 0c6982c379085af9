apiVersion: seatrial.dev/v1
kind: Scenario
description: An operator that is cut off from the API does nothing, and catches up afterwards.
extends: widgets.yaml
steps:
  - partition: controller/operator
    from: [apiserver]
    name: cut
  - apply: widget.yaml
  - absent: statefulset/a
    for: 300ms
  - heal: cut
  - expect: widget/a
    condition: Ready
