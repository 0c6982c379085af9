apiVersion: seatrial.dev/v1
kind: Scenario
name: postgres-haproxy
description: The proxy moves on to a standby that lacks writes, and leaves its old connections hanging.
extends: pair.yaml
tags: [haproxy]
images:
  example.invalid/haproxy: {host: [haproxy]}
steps:
  - apply: ../haproxy.yaml
  - {expect: pod/proxy, condition: Ready}
  - traffic: service/proxy
    login: {secret: app, userKey: username, key: password}
  - {partition: pod/db-1, from: [pod/db-0]}
  - sleep: 1s
  - {sql: pod/db-1, query: SELECT pg_promote()}
  - {partition: pod/db-0, from: [pod/proxy]}
  - sleep: 3s
