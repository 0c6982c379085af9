apiVersion: seatrial.dev/v1
kind: Scenario
description: After a crash that follows the creation of its Secret, a PostgresUser is never marked as succeeded, and so its role is never dropped.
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
  - {inject: crash-after, when: {verb: create, resource: secrets}}
  - apply:
      apiVersion: db.movetokube.com/v1alpha1
      kind: PostgresUser
      metadata: {name: clerk}
      spec: {role: clerk, database: shop, secretName: login, privileges: READ}
  - expect: secret/login-clerk
  - expect: postgresuser/clerk
    match: {status: {succeeded: true}}
    within: 10s
