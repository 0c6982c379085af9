apiVersion: seatrial.dev/v1
kind: Scenario
description: On SIGTERM in mid-work the leader stops cleanly and gives up its lease, so nobody waits for that to expire.
extends: setup/mid-work.yaml
controllers:
  operator:
    args: [--lease-duration=10m]
steps:
  - patch: app/api
    merge: {spec: {image: "slow:1"}}
  - stop: controller/operator/0
  - log: controller/operator/0
    matches: Operator stopped
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - expect: pod/db-0
    cel: self.metadata.uid == db.metadata.uid
