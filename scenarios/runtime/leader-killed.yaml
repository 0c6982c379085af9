apiVersion: seatrial.dev/v1
kind: Scenario
description: The other replica finishes the work of a killed leader, and repeats none of it.
extends: setup/mid-work.yaml
steps:
  - kill: controller/operator/0
    down: true
  - patch: app/api
    merge: {spec: {image: "slow:1"}}
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - metric: controller/operator/1
    series: seatrial_supervisor_leader
    cel: value == 1
  - expect: pod/db-0
    cel: self.metadata.uid == db.metadata.uid
  - check: object('appoperation/start').status.log.map(e, e.app) == ['db', 'api', 'web']
