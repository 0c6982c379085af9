apiVersion: seatrial.dev/v1
kind: Scenario
description: The operator runs as its chart deploys it, with the chart's rights, webhooks and admission policy.
install:
  - chart: ../../examples/widget-operator/charts/widget-operator
    set: {maxSize: 3}
controllers:
  operator:
    go: ../../examples/widget-operator/cmd
    workload: widget-operator
steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}
  - expect: widget/a
    condition: Ready
    match: {spec: {color: grey}}
  - patch: widget/a
    merge: {spec: {size: 0}}
    rejected: must keep one
  - patch: widget/a
    merge: {spec: {size: 4}}
    rejected: at most 3 pods
