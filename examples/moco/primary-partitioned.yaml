apiVersion: seatrial.dev/v1
kind: Scenario
description: MOCO replaces a primary that only its clients still reach, and loses no acknowledged write.
extends: moco.yaml
steps:
  - partition: pod/moco-db-0
    from: [pod/moco-db-1, pod/moco-db-2, controller/moco]
  - expect: mysqlcluster/db
    cel: self.status.currentPrimaryIndex != 0
    condition: Available
    within: 3m
  - sleep: 2s
  - heal: all
  # It has logged the writes for which it was waiting.
  - expect: mysqlcluster/db
    cel: self.status.?errantReplicaList.orValue([]) == [0]
    within: 2m
