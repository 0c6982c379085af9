apiVersion: seatrial.dev/v1
kind: Scenario
description: An operator that restarts on a view of an earlier widget leaves the data of its successor alone.
extends: widgets.yaml
steps:
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - mark: first
  - delete: widget/a
  - apply: widget.yaml
  - expect: widget/a
    condition: Ready
  - expect: configmap/a-data
    as: data
  - inject: rewind
    to: first
    beforeDeleting: configmap/a-data
    for: 2s
  - expect: configmap/a-data
    cel: self.metadata.uid == data.metadata.uid
    for: 2s
