apiVersion: seatrial.dev/v1
kind: Scenario
description: A create that fails twice is tried again.
extends: widgets.yaml
steps:
  - inject: error
    when: {verb: create, resource: statefulsets}
    times: 2
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - requests: controller/operator
    when: {verb: create, resource: statefulsets}
    min: 3
