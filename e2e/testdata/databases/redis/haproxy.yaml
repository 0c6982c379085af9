apiVersion: seatrial.dev/v1
kind: Scenario
name: redis-haproxy
description: The proxy moves on to a replica that lacks writes.
extends: pair.yaml
tags: [haproxy]
images:
  example.invalid/haproxy: {host: [haproxy]}
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: default}, stringData: {password: default-password}}
  - apply: ../haproxy.yaml
  - {expect: pod/proxy, condition: Ready}
  - traffic: service/proxy
    members: {ref: pod, labels: app=db}
    login: {secret: default, key: password}
  - {partition: pod/db-1, from: [pod/db-0]}
  - sleep: 1s
  - {kill: pod/db-0, down: true}
  - {sql: pod/db-1, query: REPLICAOF NO ONE}
