apiVersion: seatrial.dev/v1
kind: Scenario
description: If the reply to CREATE ROLE is lost, a second role is made, and the first is never dropped.
extends: setup.yaml
steps:
  - apply:
      apiVersion: db.movetokube.com/v1alpha1
      kind: Postgres
      metadata: {name: shop}
      spec: {database: shop, dropOnDelete: true}
  - expect: postgres/shop
    match: {status: {succeeded: true}}
  - settle: 500ms
  - {reset: controller/operator, spareAPI: true, nth: 1, times: 1}
  - apply:
      apiVersion: db.movetokube.com/v1alpha1
      kind: PostgresUser
      metadata: {name: clerk}
      spec: {role: clerk, database: shop, secretName: login, privileges: READ}
  - expect: secret/login-clerk
  - expect: postgresuser/clerk
    match: {status: {succeeded: true}}
  - delete: postgresuser/clerk
  - sql: pod/server
    query: SELECT rolname FROM pg_roles WHERE rolname LIKE 'clerk-%'
    cel: size(rows) == 0
    within: 10s
