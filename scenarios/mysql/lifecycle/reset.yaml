apiVersion: seatrial.dev/v1
kind: Scenario
description: A cluster that has lost its majority for good is set up anew from what its members hold, when someone clears its record.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'survives')
  - {sql: pod/db-2, query: SELECT id FROM app.notes, cel: rows.size() == 1}
  - stop: controller/operator
  - wipe: pod
    labels: apps.kubernetes.io/pod-index in (0, 1)
  - start: controller/operator
  - expect: mysqlcluster/db
    match: {status: {state: Lost}}
    for: 2s
  - run: |
      kubectl patch mysqlcluster/db --subresource=status --type=merge -p '{"status": {"primary": null}}'
  - expect: mysqlcluster/db
    match: {status: {primary: db-2}}
    condition: Healthy
    within: 2m
  - {sql: pod, query: SELECT id FROM app.notes, cel: rows.size() == 1}
