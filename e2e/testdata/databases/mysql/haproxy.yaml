apiVersion: seatrial.dev/v1
kind: Scenario
name: mysql-haproxy
description: The proxy moves on to a replica that lacks writes.
extends: ../../handmade/pair.yaml
vars: {port: 3306}
tags: [haproxy]
images:
  example.invalid/haproxy: {host: [haproxy]}
pods:
  - {image: example.invalid/*, runtime: container}
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: root}, stringData: {password: secret}}
  - apply: ../haproxy.yaml
  - {expect: pod/proxy, condition: Ready}
  - traffic: service/proxy
    login: {secret: root, key: password}
  - {sql: pod/db-1, query: SELECT COUNT(*) AS n FROM seatrial_traffic.rows_1, cel: "rows[0].n > 0"}
  - {partition: pod/db-1, from: [pod/db-0]}
  - sleep: 1s
  - {kill: pod/db-0, down: true}
  - {sql: pod/db-1, query: STOP REPLICA; SET GLOBAL read_only = OFF}
