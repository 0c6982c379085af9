apiVersion: seatrial.dev/v1
kind: Scenario
description: A cluster shrinks under load, past its primary, and grows again.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 6m
vars: {size: 5}
steps:
  - {traffic: service/db-primary, maxOutage: 15s}
  - {patch: pod/db-0, merge: {metadata: {annotations: {seatrial.dev/demote: "true"}}}}
  - {expect: mysqlcluster/db, condition: Healthy, cel: self.status.primary != 'db-0'}
  - mark: before
  - {patch: mysqlcluster/db, merge: {spec: {replicas: 1}}}
  - order:
      - {expect: mysqlcluster/db, match: {status: {primary: db-0}}}
      - {expect: mysqlcluster/db, match: {status: {size: 3}}}
      - {expect: mysqlcluster/db, match: {status: {size: 1}}}
      - {expect: pod/db-1, cel: has(self.metadata.deletionTimestamp)}
    since: before
    within: 1m
  - {expect: mysqlcluster/db, condition: Healthy}
  - {expect: pod, count: 1, within: 1m}
  - {patch: mysqlcluster/db, merge: {spec: {replicas: 3}}}
  - {expect: mysqlcluster/db, condition: Healthy, match: {status: {size: 3}}, within: 2m}
  - {kill: pod/db-0, down: true}
  - {expect: mysqlcluster/db, condition: Available, cel: self.status.primary != 'db-0'}
