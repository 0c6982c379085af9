apiVersion: seatrial.dev/v1
kind: Scenario
description: Each member's node is drained in turn, with no pause between. The primary hands over, and clients hardly wait.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 5m
steps:
  - traffic: service/db-primary
    maxOutage: 5s
  - {drain: pod/db-0, within: 1m}
  - {drain: pod/db-1, within: 1m}
  - {drain: pod/db-2, within: 1m}
  - expect: mysqlcluster/db
    cel: "!has(self.status.recoveries)"
    condition: Healthy
    for: 1s
    within: 1m
