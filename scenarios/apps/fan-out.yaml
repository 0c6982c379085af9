apiVersion: seatrial.dev/v1
kind: Scenario
description: Twenty apps with one dependency start as one wave after it, and stop before it.
extends: setup/ordered.yaml
vars:
  leaves: [a, b, c, d, e, f, g, h, i, j, k, l, m, o, p, q, r, s, t, u]
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: hub}
      spec: {image: "broken:1"}
  - apply: >-
      ${{ vars.leaves.map(name, {
        'apiVersion': 'seatrial.dev/v1', 'kind': 'App', 'metadata': {'name': name},
        'spec': {'image': 'slow:1', 'dependsOn': [{'name': 'hub'}]}
      }) }}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: "${{ vars.leaves + ['hub'] }}"}
  - expect: appoperation/start
    cel: self.status.message.endsWith('hub is not ready')
  - expect: deployment/hub
  - patch: app/hub
    merge: {spec: {image: "slow:1"}}
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - check: object('appoperation/start').status.waves == [['hub'], vars.leaves]
  - expect: pod
    condition: Ready
    count: 21
  - name: one of the twenty is slow to go
    patch: deployment/a
    merge: {metadata: {finalizers: [example.com/hold]}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: stop}
      spec: {type: Stop, apps: "${{ ['hub'] + vars.leaves }}"}
  - expect: pod
    count: 1
  - settle: 200ms
  - patch: deployment/a
    merge: {metadata: {finalizers: null}}
  - expect: appoperation/stop
    match: {status: {phase: Succeeded}}
  - absent: pod
