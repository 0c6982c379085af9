apiVersion: seatrial.dev/v1
kind: Scenario
description: A widget is made, repaired, deleted and made again. There is no fault here, for `seatrial explore` to add them.
extends: widgets.yaml
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - delete: configmap/a-config
  - expect: configmap/a-config
  - delete: widget/a
  - absent: statefulset/a
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
