apiVersion: seatrial.dev/v1
kind: Scenario
description: A leader that wakes after its lease has passed to another writes nothing, stops its singletons and lives on.
extends: setup/mid-work.yaml
steps:
  - freeze: controller/operator/0
  - metric: controller/operator/1
    series: seatrial_supervisor_leader
    cel: value == 1
  - mark: deposed
  - patch: app/api
    merge: {spec: {image: "slow:1"}}
  - expect: deployment/web
  - resume: controller/operator/0
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - metric: controller/operator/0
    series: seatrial_supervisor_controller_running
    labels: {controller: apps}
    cel: value == 0
  - metric: controller/operator/0
    series: seatrial_supervisor_controller_running
    labels: {controller: mysql}
    cel: value == 0
  - metric: controller/operator/0
    series: seatrial_supervisor_controller_running
    labels: {controller: topology}
    cel: value == 0
  - requests: controller/operator/0
    when: {verb: write}
    since: deposed
    max: 0
