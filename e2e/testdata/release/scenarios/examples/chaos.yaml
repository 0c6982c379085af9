apiVersion: seatrial.dev/v1
kind: Scenario
description: Whichever faults the seed picks, the password stays and the widget ends up ready.
extends: widgets.yaml
always:
  - check: objects('secret').size() <= 1
steps:
  - apply: widget.yaml
  - chaos:
      - kill: controller/operator
      - partition: controller/operator
        from: [apiserver]
      - unready: pod
      - kill: pod
        pick: 1
    for: 2s
    every: 250ms
    atOnce: 2
  - expect: widget/a
    condition: Ready
