apiVersion: seatrial.dev/v1
kind: Scenario
description: A killed primary is noticed from events, long before the next tick.
extends: ../../operator.yaml
tags: [mysql, slow]
controllers:
  operator:
    args: [--mysql-interval=45s]
steps:
  - apply: ../cluster.yaml
  - expect: mysqlcluster/db
    condition: Healthy
    within: 2m
  - traffic: service/db-primary
    maxOutage: 20s
  - settle: 1s
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
    within: 2m
