apiVersion: seatrial.dev/v1
kind: Scenario
description: Members that were removed before a rotation rejoin with the passwords that they had.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 5m
vars: {passwordGrace: 0s}
steps:
  - {patch: mysqlcluster/db, merge: {spec: {replicas: 1}}}
  - {expect: pod, count: 1, within: 1m}
  - {patch: mysqlcluster/db, merge: {spec: {passwordGeneration: 1}}}
  - {expect: mysqlcluster/db, match: {status: {passwordGeneration: 1}}}
  - {patch: mysqlcluster/db, merge: {spec: {replicas: 3}}}
  - {expect: mysqlcluster/db, condition: Healthy, match: {status: {size: 3}}, within: 1m}
  - {sql: pod, query: SELECT id FROM app.notes, login: {user: root, secret: db, key: root-password}}
