apiVersion: seatrial.dev/v1
kind: Scenario
description: A failed removal of the finalizer is not tried again.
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
  - {inject: error, when: {verb: patch, resource: postgres}, times: 3}
  - delete: postgres/shop
    within: 10s
