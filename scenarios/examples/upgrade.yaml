apiVersion: seatrial.dev/v1
kind: Scenario
description: An upgrade leaves a widget as it is, and the previous release can take it back. `--set bug=version-stamp` makes it fail.
extends: releases.yaml
startAt: previous
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - upgrade: current
  - no-restart: pod
  - unchanged: all
  - upgrade: previous
  - delete: widget/a
  - absent: configmap/a-data
