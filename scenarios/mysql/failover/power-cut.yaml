apiVersion: seatrial.dev/v1
kind: Scenario
description: Every member loses power at one instant. The cluster heals, and no acknowledged write is lost.
extends: ../setup/healthy.yaml
tags: [slow, disks]
steps:
  - traffic: service/db-primary
  - sleep: 2s
  - power-cut: pod
    down: 1s
  - expect: mysqlcluster/db
    condition: Available=False
  - expect: mysqlcluster/db
    condition: Healthy
    within: 2m
  - sleep: 1s
