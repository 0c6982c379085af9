apiVersion: seatrial.dev/v1
kind: Scenario
description: A crash just before the clean-up leaves no data behind.
extends: widgets.yaml
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - inject: crash-before
    when: {verb: delete, resource: configmaps}
  - delete: widget/a
  - absent: configmap/a-data
