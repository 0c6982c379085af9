apiVersion: seatrial.dev/v1
kind: Setup
description: A primary and a replica, with no operator. The user app may read and write, and nothing else.
extends: ../certificates.yaml
vars: {port: 6379}
images:
  example.invalid/cache: {host: [redis-server]}
pods:
  - {image: example.invalid/*, runtime: container}
steps:
  - apply: servers.yaml
  - {expect: pod, condition: Ready, count: 2, within: 1m}
  - sql: pod/db-1
    database: redis
    query: REPLICAOF ${{ object('pod/db-0').status.podIP }} 6379
  - sql: service/primary
    query: |
      SET greeting "hello there"
      WAIT 1 1000
    cel: rows[0].value == 1
