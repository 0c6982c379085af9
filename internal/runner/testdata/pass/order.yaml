apiVersion: seatrial.dev/v1
kind: Scenario
name: order-reads-the-history
always:
  - check: objects('pod').size() <= 1
  - {expect: pod/p, match: {metadata: {labels: {app: p}}}}
never:
  - {expect: pod, match: {status: {phase: Failed}}}
steps:
  - apply: ../pod.yaml
  - {expect: pod/p, condition: Ready}
  - mark: ready
  - {unready: pod/p, for: 20ms}
  - order:
      - {expect: pod/p}
      - {expect: pod/p, condition: PodScheduled}
      - {expect: pod/p, condition: Ready}
  - order:
      - {expect: pod/p, condition: Ready=False}
      - {expect: pod/p, condition: Ready}
    since: ready
  - settle: 100ms
