apiVersion: seatrial.dev/v1
kind: Scenario
description: A crash between two creates does not lose the second.
extends: widgets.yaml
steps:
  - inject: crash-after
    when: {verb: create, resource: configmaps, name: a-config}
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - expect: configmap/a-data
