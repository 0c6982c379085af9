apiVersion: seatrial.dev/v1
kind: Scenario
description: A widget is made, resized and deleted, for `seatrial explore --faults upgrade` to upgrade its operator on the way.
extends: releases.yaml
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - patch: widget/a
    merge: {spec: {size: 2}}
  - expect: widget/a
    match: {status: {readyPods: 2}}
  - delete: widget/a
