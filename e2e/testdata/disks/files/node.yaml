apiVersion: seatrial.dev/v1
kind: Scenario
description: A pod whose node loses power starts again in place, with what it had synced.
extends: ../container.yaml
tags: [slow]
steps:
  - run: kubectl exec store -- sh -c 'echo old > value && sync value && echo new >> value'
  - {expect: pod/store, as: store}
  - {power-cut: "node/${{ store.spec.nodeName }}", down: 200ms}
  - {expect: pod/store, condition: Ready, cel: "self.status.containerStatuses[0].restartCount == 1"}
  - run: kubectl exec store -- sh -exc 'test "$(cat value)" = old'
