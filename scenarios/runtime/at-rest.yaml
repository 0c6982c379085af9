apiVersion: seatrial.dev/v1
kind: Scenario
description: At rest the operator writes nothing but its lease, and neither does a new leader.
extends: [setup/two-replicas.yaml, ../apps/setup/running-chain.yaml]
controllers:
  operator:
    args: [--apps-recheck=100ms, --topology-interval=100ms]
steps:
  - apply: {apiVersion: seatrial.dev/v1, kind: MySQLCluster, metadata: {name: idle}, spec: {offline: true}}
  - expect: mysqlcluster/idle
    match: {status: {state: Offline}}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: stopped}
      spec: {image: "slow:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: waiting}
      spec: {image: "slow:1", dependsOn: [{name: stopped}]}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: waiting}
      spec: {type: Start, apps: [waiting]}
  - expect: appoperation/waiting
    cel: self.status.message.endsWith('waiting waits for App stopped')
  - expect: event
    match: {involvedObject: {name: waiting}}
  - settle: 1s
  - mark: rest
  - sleep: 1s
  - stop: controller/operator/0
  - metric: controller/operator/1
    series: seatrial_dispatch_items_processed_total
    labels: {dispatcher: apps}
    cel: value >= 12
  - {requests: controller/operator, when: {verb: write}, since: rest, max: 0}
  - {requests: controller/operator, when: {verb: write, resource: events}, since: rest, max: 0}
  - {requests: controller/operator, when: {verb: write, resource: leases}, since: rest, min: 2}
