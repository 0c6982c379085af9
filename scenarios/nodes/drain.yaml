apiVersion: seatrial.dev/v1
kind: Scenario
description: A budget keeps two of three members ready while all their nodes are drained at once. `--set guarded=other` and `--set maxUnavailable=0` are mistakes.
tags: [slow]
vars: {guarded: store, maxUnavailable: 1, within: 1m}
pods: [{image: store, readyAfter: 1s}]
always:
  - name: two members are ready once a node is cordoned
    check: |
      !object('node/node-1').spec.?unschedulable.orValue(false) ||
        objects('pod').filter(p, !has(p.metadata.deletionTimestamp) &&
          p.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')).size() >= 2
steps:
  - apply:
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: store}
        spec:
          replicas: 3
          podManagementPolicy: Parallel
          selector: {matchLabels: {app: store}}
          template:
            metadata: {labels: {app: store}}
            spec: {containers: [{name: main, image: store}]}
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: store}
        spec:
          maxUnavailable: ${{ vars.maxUnavailable }}
          selector: {matchLabels: {app: "${{ vars.guarded }}"}}
  - {expect: statefulset/store, match: {status: {readyReplicas: 3}}}
  - drain: statefulset/store
    asList: old
    within: ${{ vars.within }}
  - expect: pod
    count: 3
    condition: Ready
    cel: old.exists(p, p.spec.nodeName == 'node-1') && old.all(p, p.spec.nodeName != self.spec.nodeName)
