apiVersion: seatrial.dev/v1
kind: Scenario
description: A database and a user are created, changed, deleted and created again.
extends: setup.yaml
steps:
  - apply: &database
      apiVersion: db.movetokube.com/v1alpha1
      kind: Postgres
      metadata: {name: shop}
      spec: {database: shop, dropOnDelete: true, schemas: [orders]}
  - expect: postgres/shop
    match: {status: {succeeded: true}}
  - apply:
      apiVersion: db.movetokube.com/v1alpha1
      kind: PostgresUser
      metadata: {name: clerk}
      spec: {role: clerk, database: shop, secretName: login, privileges: READ}
  - expect: secret/login-clerk
  - &login
    sql: pod/server
    login: {secret: login-clerk, userKey: LOGIN, key: PASSWORD, database: shop}
    query: SELECT 1
    cel: size(rows) == 1
  - patch: postgresuser/clerk
    merge: {spec: {privileges: WRITE}}
  - expect: postgresuser/clerk
    match: {status: {postgresGroup: shop-writer}}
  - *login
  - delete: postgresuser/clerk
  - absent: secret/login-clerk
  - delete: postgres/shop
  - sql: pod/server
    query: SELECT rolname FROM pg_roles WHERE rolname !~ '^(pg_|postgres)' UNION SELECT datname FROM pg_database WHERE datname = 'shop'
    cel: size(rows) == 0
  - apply: *database
  - expect: postgres/shop
    match: {status: {succeeded: true}}
