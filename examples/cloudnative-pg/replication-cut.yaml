apiVersion: seatrial.dev/v1
kind: Scenario
description: The primary loses its replicas and then dies. That loses acknowledged writes, unless replication is synchronous.
extends: cloudnative-pg.yaml
steps:
  - partition: pod/db-1
    from: [pod/db-2, pod/db-3]
  - sleep: 1s
  - kill: pod/db-1
    down: true
  - expect: clusters.postgresql.cnpg.io/db
    cel: self.status.currentPrimary != 'db-1'
    within: 3m
  - heal: all
  - expect: clusters.postgresql.cnpg.io/db
    match: {status: {readyInstances: 3, phase: Cluster in healthy state}}
    within: 3m
