apiVersion: seatrial.dev/v1
kind: Scenario
description: Where the class allows no expansion the cluster says so, and storage can be set back.
extends: ../../operator.yaml
tags: [slow]
pods:
  - {image: "mysql:*", runtime: stub}
steps:
  - apply: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fixed}, provisioner: example.com/disks}
  - apply: {apiVersion: seatrial.dev/v1, kind: MySQLCluster, metadata: {name: db}, spec: {storageClassName: fixed}}
  - {expect: pvc, count: 3, match: {status: {phase: Bound}}}
  - {patch: mysqlcluster/db, merge: {spec: {storage: 20Gi}}}
  - {expect: mysqlcluster/db, match: {status: {conditions: [{type: Reconciled, status: "False", reason: CannotGrow}]}}}
  - {patch: mysqlcluster/db, merge: {spec: {storage: 10Gi}}}
  - {expect: mysqlcluster/db, condition: Reconciled}
