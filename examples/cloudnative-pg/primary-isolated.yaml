apiVersion: seatrial.dev/v1
kind: Scenario
description: CloudNativePG replaces a primary that only its clients still reach. That loses acknowledged writes, unless replication is synchronous.
extends: cloudnative-pg.yaml
steps:
  - partition: pod/db-1
    from: [pod/db-2, pod/db-3, controller/cnpg, apiserver]
  - expect: clusters.postgresql.cnpg.io/db
    cel: self.status.currentPrimary != 'db-1'
    within: 4m
  - heal: all
  - expect: clusters.postgresql.cnpg.io/db
    match: {status: {readyInstances: 3, phase: Cluster in healthy state}}
    within: 4m
