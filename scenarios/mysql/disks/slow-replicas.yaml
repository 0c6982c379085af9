apiVersion: seatrial.dev/v1
kind: Scenario
description: Clients write as fast as one replica can store. Another with the same disk still becomes sound after a clone.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 5m
steps:
  - traffic: service/db-primary
  - {disk-slow: pod/db-2, by: 5ms}
  - wipe: pod/db-1
  - {expect: event, match: {reason: CloneSucceeded}, within: 1m}
  - {disk-slow: pod/db-1, by: 5ms}
  - {expect: mysqlcluster/db, condition: Healthy, within: 1m}
  - heal: all
