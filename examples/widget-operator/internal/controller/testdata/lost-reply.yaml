apiVersion: seatrial.dev/v1
kind: Scenario
description: A widget gets ready although the operator never hears that its pods were created.
crds: [../../../config/crd/bases]
controllers:
  operator: {func: operator}
steps:
  - inject: lose-reply
    when: {verb: create, resource: statefulsets}
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}
  - expect: widget/a
    condition: Ready
