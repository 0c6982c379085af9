apiVersion: seatrial.dev/v1
kind: Scenario
description: A connection that is refused while a role is dropped makes the reconciler panic.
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
  - apply:
      apiVersion: db.movetokube.com/v1alpha1
      kind: PostgresUser
      metadata: {name: clerk}
      spec: {role: clerk, database: shop, secretName: login, privileges: READ}
  - expect: secret/login-clerk
  - settle: 500ms
  - {reset: controller/operator, spareAPI: true, refuse: true, nth: 1, times: 1}
  - delete: postgresuser/clerk
  - log: controller/operator
    matches: Observed a panic
    missing: true
