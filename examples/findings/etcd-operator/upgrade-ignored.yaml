apiVersion: seatrial.dev/v1
kind: Scenario
description: A new version is accepted, and never reaches the StatefulSet.
extends: setup.yaml
steps:
  - apply:
      apiVersion: operator.etcd.io/v1alpha1
      kind: EtcdCluster
      metadata: {name: db}
      spec: {size: 1, version: v3.6.0}
  - expect: etcdcluster/db
    condition: Available
    within: 1m
  - patch: etcdcluster/db
    merge: {spec: {version: v3.6.1}}
  - expect: sts/db
    cel: self.spec.template.spec.containers[0].image.endsWith(':v3.6.1')
    within: 20s
