apiVersion: seatrial.dev/v1
kind: Scenario
description: After a crash between making a role and making its Secret, the Secret holds a password that the role does not have.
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
  - {inject: crash-after, when: {verb: update, resource: postgresusers}}
  - apply:
      apiVersion: db.movetokube.com/v1alpha1
      kind: PostgresUser
      metadata: {name: clerk}
      spec: {role: clerk, database: shop, secretName: login, privileges: READ}
  - expect: secret/login-clerk
  - sql: pod/server
    login: {secret: login-clerk, userKey: LOGIN, key: PASSWORD, database: shop}
    query: SELECT 1
    cel: size(rows) == 1
    within: 10s
