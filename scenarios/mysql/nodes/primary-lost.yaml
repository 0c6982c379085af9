apiVersion: seatrial.dev/v1
kind: Scenario
description: The primary's node is lost. It is replaced although its pod never goes, and is a replica again once the node is back.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 5m
vars: {errantPolicy: Reclone}
steps:
  - traffic: service/db-primary
    maxOutage: 15s
  - {lose: pod/db-0, as: old}
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - expect: pod/db-0
    cel: has(self.metadata.deletionTimestamp) && self.metadata.uid == old.metadata.uid
    for: 2s
  - {expect: mysqlcluster/db, condition: Available}
  - heal: all
  - expect: pod/db-0
    cel: self.metadata.uid != old.metadata.uid
    within: 1m
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Healthy
    within: 2m
