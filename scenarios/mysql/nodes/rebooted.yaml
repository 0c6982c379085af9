apiVersion: seatrial.dev/v1
kind: Scenario
description: The primary's node reboots, and then those of all members. No acknowledged write is lost, and the cluster heals.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 5m
vars: {errantPolicy: Reclone}
steps:
  - traffic: service/db-primary
  - {reboot: pod/db-0, down: true}
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - heal: all
  - {expect: mysqlcluster/db, condition: Healthy, within: 2m}
  - {reboot: statefulset/db, down: true}
  - {expect: mysqlcluster/db, condition: Healthy=False}
  - heal: all
  - {expect: mysqlcluster/db, condition: Healthy, for: 1s, within: 2m}
