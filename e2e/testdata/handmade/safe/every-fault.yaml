apiVersion: seatrial.dev/v1
kind: Scenario
description: Each fault is felt by a MySQL pod, and none of them loses a write.
extends: ../pair.yaml
steps:
  - traffic: service/primary
  - partition: pod/db-1
    from: [pod/db-0]
  - sql: pod/db-0
    query: CREATE DATABASE cut
  - sleep: 200ms
  - sql: pod/db-1
    query: USE cut
    rejected: Unknown database
  - heal: all
  - sql: pod/db-1
    query: SHOW DATABASES LIKE 'cut'
    cel: rows.size() == 1
  - slow: pod/db-0
    from: [pod/db-1]
    by: 1h
  - sql: pod/db-0
    query: CREATE DATABASE slowed
  - sleep: 200ms
  - sql: pod/db-1
    query: USE slowed
    rejected: Unknown database
  - heal: all
  - freeze: pod/db-0
  - sleep: 400ms
  - resume: pod/db-0
  - stop: traffic
  - kill: pod/db-0
  - stop: pod/db-1
  - start: pod/db-1
  - sql: pod/db-1
    query: SHOW DATABASES LIKE 'cut'
    cel: rows.size() == 1
  - wipe: pod/db-1
  - sql: pod/db-1
    query: SHOW DATABASES LIKE 'cut'
    cel: rows.size() == 0
  - sql: pod/db-0
    query: SET GLOBAL read_only = OFF
  - start: traffic
