apiVersion: seatrial.dev/v1
kind: Scenario
description: A new leader whose list is slow does nothing until its cache is full.
extends: setup/two-replicas.yaml
steps:
  - name: slow-list
    inject: delay
    controller: operator/1
    by: 5m
    for: 5m
    when: {verb: list, resource: pods}
  - stop: controller/operator/0
  - apply:
      apiVersion: seatrial.dev/v1
      kind: App
      metadata: {name: web}
      spec: {image: "web:1"}
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: start}
      spec: {type: Start, apps: [web]}
  - name: it has seen the work
    metric: controller/operator/1
    series: seatrial_dispatch_queue_depth
    labels: {dispatcher: apps}
    cel: value == 2
  - settle: 300ms
  - requests: controller/operator/1
    when: {verb: write}
    max: 0
  - heal: slow-list
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
