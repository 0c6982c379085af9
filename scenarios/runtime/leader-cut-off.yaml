apiVersion: seatrial.dev/v1
kind: Scenario
description: A leader that is cut from the API server stands down by its own clock, and can lead again later.
extends: setup/mid-work.yaml
steps:
  - name: cut
    partition: controller/operator/0
    from: [apiserver]
  - metric: controller/operator/0
    series: seatrial_supervisor_controller_running
    labels: {controller: apps}
    cel: value == 0
  - patch: app/api
    merge: {spec: {image: "slow:1"}}
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - heal: cut
  - stop: controller/operator/1
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: stop}
      spec: {type: Stop, apps: [web]}
  - expect: appoperation/stop
    match: {status: {phase: Succeeded}}
  - metric: controller/operator/0
    series: seatrial_apps_operations_finished_total
    labels: {type: Stop, phase: Succeeded}
    cel: value == 1
