apiVersion: seatrial.dev/v1
kind: Scenario
description: The finalizer holds a deleted widget until the operator is started again.
extends: widgets.yaml
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - stop: controller/operator
  - delete: widget/a
    wait: false
  - expect: widget/a
    for: 200ms
  - start: controller/operator
  - absent: widget/a
  - absent: configmap/a-data
