apiVersion: seatrial.dev/v1
kind: Scenario
description: No server is ever made writable.
steps:
  - apply: ../servers.yaml
  - sql: pod/db-0
    query: SELECT 1
    within: 1m
  - traffic: service/primary
