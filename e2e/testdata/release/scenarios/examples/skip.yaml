apiVersion: seatrial.dev/v1
kind: Scenario
description: A ConfigMap is put back although the event of its deletion never arrived.
extends: widgets.yaml
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - settle: 200ms
  - inject: skip
    name: blind
    resource: configmaps
  - delete: configmap/a-config
  - heal: blind
  - expect: configmap/a-config
