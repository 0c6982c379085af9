apiVersion: seatrial.dev/v1
kind: Scenario
description: Nodes are drained, lost and rebooted under a budget that blocks every drain, and all is well afterwards.
tags: [slow]
steps:
  - apply:
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: store}
        spec:
          replicas: 3
          selector: {matchLabels: {app: store}}
          template:
            metadata: {labels: {app: store}}
            spec: {containers: [{name: main, image: store}]}
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: store}
        spec: {maxUnavailable: 0, selector: {matchLabels: {app: store}}}
  - {expect: statefulset/store, match: {status: {readyReplicas: 3}}}
  - chaos:
      - {drain: pod, pick: 1, within: 1ms}
      - {lose: node, pick: 2, for: 1500ms}
      - {reboot: pod, pick: 1, down: 500ms}
      - {kill: pod, pick: 1}
    for: 6s
    every: 300ms
    atOnce: 4
  - expect: pod
    count: 3
    condition: Ready
    cel: "!has(object('node/' + self.spec.nodeName).spec.taints)"
    for: 1500ms
