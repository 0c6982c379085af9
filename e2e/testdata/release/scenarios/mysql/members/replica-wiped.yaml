apiVersion: seatrial.dev/v1
kind: Scenario
description: An emptied replica is cloned from the primary, which serves meanwhile.
extends: ../setup/healthy.yaml
tags: [any-size]
steps:
  - traffic: service/db-primary
  - mark: before
  - wipe: pod/db-1
  - order:
      - {expect: event, match: {reason: CloneStarted}}
      - {expect: event, match: {reason: CloneSucceeded}}
      - {expect: pod/db-1, match: {metadata: {labels: {seatrial.dev/role: replica}}}}
    since: before
    within: 1m
  - expect: mysqlcluster/db
    match: {status: {primary: db-0}}
    condition: Healthy
