apiVersion: seatrial.dev/v1
kind: Scenario
description: Helm installs a widget, upgrades it and removes it, and runs the chart's hooks on the way.
extends: widgets.yaml
steps:
  - helm: install
    chart: ../../examples/widget-operator/charts/widget
    release: a
  - expect: widget/a
    condition: Ready
  - helm: upgrade
    chart: ../../examples/widget-operator/charts/widget
    release: a
    set: {size: 2}
  - expect: job/a-pre-upgrade
    condition: Complete
  - expect: statefulset/a
    match: {status: {readyReplicas: 2}}
  - helm: uninstall
    release: a
  - expect: job/a-pre-delete
    condition: Complete
  - absent: statefulset/a
