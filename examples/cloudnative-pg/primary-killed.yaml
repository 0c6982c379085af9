apiVersion: seatrial.dev/v1
kind: Scenario
description: CloudNativePG replaces a killed primary, takes it back as a replica, and loses no acknowledged write.
extends: cloudnative-pg.yaml
steps:
  - kill: pod/db-1
    down: true
  - expect: clusters.postgresql.cnpg.io/db
    cel: self.status.currentPrimary != 'db-1'
    within: 2m
  - start: pod/db-1
  - expect: clusters.postgresql.cnpg.io/db
    match: {status: {readyInstances: 3, phase: Cluster in healthy state}}
    within: 3m
