apiVersion: seatrial.dev/v1
kind: Scenario
description: MOCO replaces a killed primary, and loses no acknowledged write.
extends: moco.yaml
steps:
  - kill: pod/moco-db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.currentPrimaryIndex != 0
    condition: Available
    within: 2m
  - sleep: 2s
  - start: pod/moco-db-0
  # A write that it logged and that no replica received makes it errant, which MOCO leaves to its user.
  - expect: mysqlcluster/db
    cel: self.status.?syncedReplicas.orValue(0) == 3 || self.status.?errantReplicaList.orValue([]) == [0]
    within: 2m
