apiVersion: seatrial.dev/v1
kind: Scenario
description: A widget is not ready while its pod starts again on an empty disk.
extends: widgets.yaml
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - wipe: pod/a-0
    down: true
  - expect: widget/a
    condition: Ready=False
  - start: pod/a-0
  - expect: widget/a
    condition: Ready
