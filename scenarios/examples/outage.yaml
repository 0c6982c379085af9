apiVersion: seatrial.dev/v1
kind: Scenario
description: The API server goes away between two of the operator's writes, and the widget is finished once it is back.
extends: widgets.yaml
steps:
  - inject: delay
    when: {verb: create, resource: statefulsets}
    by: 10m
    name: held
  - apply: widget.yaml
  - await: held
  - absent: statefulset/a
  - inject: outage
    lasts: 200ms
  - heal: held
  - expect: widget/a
    condition: Ready
  - requests: controller/operator
    when: {verb: create, resource: statefulsets}
    min: 2
  - log: controller/operator
    matches: Observed a panic
    missing: true
