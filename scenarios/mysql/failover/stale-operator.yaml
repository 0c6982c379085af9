apiVersion: seatrial.dev/v1
kind: Scenario
description: A leader that starts on an old view of the cluster does not bring back the old primary.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - traffic: service/db-primary
  - mark: before
  - patch: pod/db-0
    merge: {metadata: {annotations: {seatrial.dev/demote: "true"}}}
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Healthy
    as: after
  - inject: rewind
    to: before
    for: 3s
  - expect: mysqlcluster/db
    cel: self.status.primary == after.status.primary
    condition: Healthy
    within: 0s
    for: 4s
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'refused')
    rejected: super-read-only
