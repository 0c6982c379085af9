apiVersion: seatrial.dev/v1
kind: Scenario
description: Under the policy Reclone an errant replica is rebuilt.
extends: ../setup/healthy.yaml
tags: [slow]
vars: {errantPolicy: Reclone}
steps:
  - traffic: service/db-primary
  - stop: controller/operator
  - sql: pod/db-1
    query: SET GLOBAL super_read_only = OFF; INSERT INTO app.notes VALUES (1, 'errant')
  - mark: before
  - start: controller/operator
  - order:
      - {expect: mysqlcluster/db, match: {status: {errant: [db-1]}}}
      - {expect: mysqlcluster/db, match: {status: {state: Healthy, errant: null}}}
    since: before
    within: 1m
  - sql: pod/db-1
    query: SELECT id FROM app.notes
    cel: rows.size() == 0
