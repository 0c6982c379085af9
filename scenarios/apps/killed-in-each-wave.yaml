apiVersion: seatrial.dev/v1
kind: Scenario
description: The operator is killed in each wave of a Restart, down and up, and each app is restarted once, in order.
extends: setup/restarted-once.yaml
steps:
  - {inject: crash-after, when: {verb: delete, resource: deployments, name: web}}
  - {inject: crash-after, when: {verb: delete, resource: deployments, name: api}}
  - {inject: crash-after, when: {verb: delete, resource: statefulsets, name: db}}
  - {inject: crash-after, when: {verb: create, resource: statefulsets, name: db}}
  - {inject: crash-after, when: {verb: create, resource: deployments, name: api}}
  - {inject: crash-after, when: {verb: create, resource: deployments, name: web}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: restart}
      spec: {type: Restart, apps: [web, api, db]}
  - expect: appoperation/restart
    match: {status: {phase: Succeeded}}
    within: 1m
  - expect: pod
    condition: Ready
    cel: before.all(pod, pod.metadata.uid != self.metadata.uid)
    count: 4
