apiVersion: seatrial.dev/v1
kind: Scenario
description: Whatever befalls members, links and the operator, no acknowledged write is lost and the cluster heals.
extends: setup/healthy.yaml
tags: [slow]
timeout: 10m
vars: {errantPolicy: Reclone, duration: 40s}
matrix: {size: [3, 5]}
controllers:
  operator: {replicas: 2}
steps:
  - traffic: service/db-primary
  - chaos:
      - {kill: pod, labels: seatrial.dev/role=primary, down: 4s}
      - {kill: pod, pick: 1}
      - {freeze: pod, labels: seatrial.dev/role=primary, for: 5s}
      - {partition: pod, labels: seatrial.dev/role=primary, for: 6s}
      - {partition: pod, pick: 1, from: [pod], for: 6s}
      - {partition: pod, pick: 1, from: [pod], oneWay: true, for: 6s}
      - {slow: pod, pick: 1, by: 100ms, for: 5s}
      - {partition: controller/operator, from: [{ref: pod, labels: seatrial.dev/role=primary}], for: 5s}
      - {kill: controller/operator/leader}
      - {freeze: controller/operator/leader, for: 7s}
    for: ${{ vars.duration }}
    every: 2s
    atOnce: 2
  # A probe that the last fault held up has yet to time out, so the status may still be from before that fault.
  - settle: 5s
    within: 2m
  - expect: mysqlcluster/db
    condition: Healthy
    for: 2s
    within: 2m
