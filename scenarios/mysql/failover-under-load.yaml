apiVersion: seatrial.dev/v1
kind: Scenario
description: A killed primary is replaced and no acknowledged write is lost.
extends: ../operator.yaml
always:
  - check: objects('pod', 'seatrial.dev/role=primary').size() <= 1
steps:
  - apply: cluster.yaml
  - expect: mysqlcluster/db
    condition: Healthy
    within: 1m
  - traffic: service/db-primary
  - sleep: 1s
  - kill: pod
    labels: {seatrial.dev/role: primary}
    as: old
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != old.metadata.name
    condition: Available
    within: 10s
  - sleep: 1s
tags: [mysql]
