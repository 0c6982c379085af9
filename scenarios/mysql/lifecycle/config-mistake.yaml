apiVersion: seatrial.dev/v1
kind: Scenario
description: A setting that mysqld refuses stops at the first replica, and can be taken back.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - traffic: service/db-primary
  - patch: mysqlcluster/db
    merge: {spec: {config: {no_such_option: "1"}}}
  - log: pod/db-2
    matches: no_such_option
    within: 1m
  - expect: mysqlcluster/db
    match: {status: {state: Degraded, primary: db-0}}
    for: 2s
  - patch: mysqlcluster/db
    merge: {spec: {config: null}}
  - expect: mysqlcluster/db
    match: {status: {primary: db-0}}
    condition: Healthy
    within: 1m
