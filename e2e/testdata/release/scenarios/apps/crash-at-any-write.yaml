apiVersion: seatrial.dev/v1
kind: Scenario
description: Whichever write of a Restart is the operator's last, each app is restarted once.
extends: setup/restarted-once.yaml
tags: [slow]
matrix:
  fault: [crash-before, crash-after]
  nth: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30]
steps:
  - inject: ${{ vars.fault }}
    when: {verb: write, nth: "${{ vars.nth }}"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: restart}
      spec: {type: Restart, apps: [web, api, db]}
  - expect: appoperation/restart
    match: {status: {phase: Succeeded}}
  - expect: pod
    condition: Ready
    cel: before.all(pod, pod.metadata.uid != self.metadata.uid)
    count: 4
