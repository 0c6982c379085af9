apiVersion: seatrial.dev/v1
kind: Scenario
description: On an old view, the operator hands a cluster's objects to its deleted namesake, and they are collected with their data.
extends: setup.yaml
steps:
  - apply: &cluster
      apiVersion: rabbitmq.com/v1beta1
      kind: RabbitmqCluster
      metadata: {name: mq}
      spec: {replicas: 1}
  - &ready
    expect: rabbitmqcluster/mq
    condition: ReconcileSuccess
    match: {status: {conditions: [{type: AllReplicasReady, status: "True"}, {type: ClusterAvailable, status: "True"}]}}
  # The old view must need no patch of its status, whose reply would bring the operator up to date.
  - &done
    absent: role/mq-peer-discovery
  - settle: 2s
  - mark: first
  - delete: rabbitmqcluster/mq
  - absent: pvc/persistence-mq-server-0
  - apply: *cluster
  - *ready
  - *done
  - settle: 2s
  - {inject: rewind, when: {resource: rabbitmqclusters}, to: first, for: 20s}
  - expect: pvc/persistence-mq-server-0
    match: {metadata: {deletionTimestamp: null}}
    for: 20s
