apiVersion: seatrial.dev/v1
kind: Scenario
description: Apps that depend on each other fail the operation with the path, before anything is touched.
extends: setup/images.yaml
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: a}
      spec: {image: "slow:1", dependsOn: [{name: b}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: b}
      spec: {image: "slow:1", dependsOn: [{name: a}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: innocent}
      spec: {image: "slow:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [innocent, b, a]}
  - expect: appoperation/start
    match: {status: {phase: Failed}}
  - expect: appoperation/start
    cel: self.status.message.endsWith('a -> b -> a')
  - name: the cycle is found through an app outside the batch, too
    apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: half}
      spec: {type: Start, apps: [b]}
  - expect: appoperation/half
    cel: self.status.message.endsWith('a -> b -> a')
  - requests: controller/operator
    when: {verb: create}
    max: 0
