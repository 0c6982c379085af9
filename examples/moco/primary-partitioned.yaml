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
  # Its clients still wait for an acknowledgement that will never come. MOCO notices that, and leaves the restart to its user.
  - log: controller/moco
    matches: Detected a hangup replica
    within: 2m
