apiVersion: seatrial.dev/v1
kind: Scenario
description: Whatever befalls the members' nodes, no acknowledged write is lost and the cluster heals.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 10m
vars: {errantPolicy: Reclone, duration: 40s}
steps:
  - traffic: service/db-primary
  - chaos:
      - {drain: pod, pick: 1, for: 8s}
      - {drain: pod, labels: seatrial.dev/role=primary, for: 8s}
      - {lose: pod, pick: 1, for: 10s}
      - {lose: pod, labels: seatrial.dev/role=primary, for: 5s}
      - {reboot: node, pick: 1, down: 2s}
      - {kill: controller/operator}
    for: ${{ vars.duration }}
    every: 4s
    atOnce: 2
  - settle: 5s
    within: 2m
  - expect: mysqlcluster/db
    condition: Healthy
    for: 2s
    within: 2m
