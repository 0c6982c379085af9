apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary whose commits wait for replicas that are all empty gets them back by cloning.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - traffic: service/db-primary
  - wipe: pod
    labels: {seatrial.dev/role: replica}
  - expect: mysqlcluster/db
    condition: Healthy=False
  - expect: mysqlcluster/db
    match: {status: {primary: db-0}}
    condition: Healthy
    within: 2m
