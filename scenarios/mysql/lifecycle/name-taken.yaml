apiVersion: seatrial.dev/v1
kind: Scenario
description: An object of somebody else's is left alone, and the cluster says that it is in the way.
extends: ../../operator.yaml
tags: [mysql]
pods:
  - {image: "mysql:*", runtime: stub}
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: db}, data: {owner: somebody}}
  - apply: ../cluster.yaml
  - expect: mysqlcluster/db
    match: {status: {conditions: [{type: Reconciled, status: "False", message: ConfigMap db exists and is not this cluster's}]}}
  - {expect: configmap/db, match: {data: {owner: somebody}}}
  - {delete: configmap/db, wait: false}
  - {expect: mysqlcluster/db, condition: Reconciled}
