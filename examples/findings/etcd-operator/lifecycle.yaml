apiVersion: seatrial.dev/v1
kind: Scenario
description: An EtcdCluster is created, deleted and created again.
extends: setup.yaml
steps:
  - apply: &cluster
      apiVersion: operator.etcd.io/v1alpha1
      kind: EtcdCluster
      metadata: {name: db}
      spec: {size: 1, version: v3.6.0}
  - &ready
    expect: etcdcluster/db
    condition: Available
  - delete: etcdcluster/db
  - absent: pod/db-0
  - apply: *cluster
  - *ready
