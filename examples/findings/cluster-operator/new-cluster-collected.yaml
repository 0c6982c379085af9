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
  - settle: 2s
  - mark: first
  - delete: rabbitmqcluster/mq
  - absent: pvc/persistence-mq-server-0
  - apply: *cluster
  - *ready
  - settle: 2s
  - {inject: rewind, when: {resource: rabbitmqclusters}, to: first, for: 7s}
  - expect: pvc/persistence-mq-server-0
    match: {metadata: {deletionTimestamp: null}}
    for: 10s
