apiVersion: seatrial.dev/v1
kind: Scenario
description: A controller that fails again and again is restarted alone, and the others work on.
extends: setup/two-replicas.yaml
controllers:
  operator:
    args: [--restart-backoff-min=20ms, --restart-backoff-max=200ms]
steps:
  - name: outage
    inject: error
    controller: operator/1
    when: {verb: list, resource: appoperations}
    for: 5m
  - stop: controller/operator/0
  - metric: controller/operator/1
    series: seatrial_supervisor_controller_restarts_total
    labels: {controller: apps}
    cel: value >= 5
  - apply: {apiVersion: seatrial.dev/v1, kind: MySQLCluster, metadata: {name: db}, spec: {offline: true}}
  - expect: service/db-primary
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
  - metric: controller/operator/1
    series: seatrial_supervisor_controller_restarts_total
    labels: {controller: mysql}
    cel: value == 0
  - metric: controller/operator/1
    series: seatrial_supervisor_controller_restarts_total
    labels: {controller: topology}
    cel: value == 0
  - absent: deployment/web
  - heal: outage
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
