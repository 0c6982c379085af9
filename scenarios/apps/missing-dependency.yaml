apiVersion: seatrial.dev/v1
kind: Scenario
description: What does not exist fails the operation with its name, before anything is touched.
extends: setup/images.yaml
steps:
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: innocent}
      spec: {image: "slow:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: api}
      spec: {image: "slow:1", dependsOn: [{name: innocent}, {name: ghost}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: store}
      spec: {image: "slow:1", dependsOn: [{name: innocent}, {kind: MySQLCluster, name: innocent}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: app}
      spec: {type: Start, apps: [innocent, api]}
  - expect: appoperation/app
    cel: self.status.message.endsWith('api depends on App ghost, which does not exist')
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: cluster}
      spec: {type: Start, apps: [innocent, store]}
  - expect: appoperation/cluster
    cel: self.status.message.endsWith('store depends on MySQLCluster innocent, which does not exist')
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: member}
      spec: {type: Start, apps: [innocent, ghost]}
  - expect: appoperation/member
    cel: self.status.message.endsWith('App ghost does not exist')
  - expect: appoperation
    match: {status: {phase: Failed}}
    count: 3
  - requests: controller/operator
    when: {verb: create}
    max: 0
