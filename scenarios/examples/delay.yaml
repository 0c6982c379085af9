apiVersion: seatrial.dev/v1
kind: Scenario
description: Pods are not made before their password, however long that takes.
extends: widgets.yaml
steps:
  - inject: delay
    when: {verb: create, resource: secrets}
    by: 300ms
  - apply: widget.yaml
  - order:
      - expect: secret/a-key
      - expect: statefulset/a
  - expect: widget/a
    condition: Ready
