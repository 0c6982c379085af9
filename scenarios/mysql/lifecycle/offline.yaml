apiVersion: seatrial.dev/v1
kind: Scenario
description: An offline cluster has no pods and keeps its volumes, and comes back with all its data.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - traffic: service/db-primary
  - patch: mysqlcluster/db
    merge: {spec: {offline: true}}
  - absent: pod
    within: 1m
  - expect: mysqlcluster/db
    match: {status: {state: Offline, members: null}}
    condition: Available=False
  - {expect: pvc, count: 3, match: {metadata: {deletionTimestamp: null}}}
  - patch: mysqlcluster/db
    merge: {spec: {offline: false}}
  - expect: mysqlcluster/db
    condition: Healthy
    within: 1m
