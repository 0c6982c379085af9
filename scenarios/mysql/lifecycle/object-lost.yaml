apiVersion: seatrial.dev/v1
kind: Scenario
description: Whichever of its objects is deleted while the operator is down, a cluster keeps its data and can fail over.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 5m
vars: {errantPolicy: Reclone}
matrix:
  lost: [secret/db, secret/db.spare, statefulset/db]
steps:
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'kept')
  - {expect: "${{ vars.lost }}", as: original}
  - stop: controller/operator
  - delete: ${{ vars.lost }}
  - settle: 1s
  - start: controller/operator
  - {expect: "${{ vars.lost }}", cel: self.metadata.uid != original.metadata.uid}
  - {expect: pod, count: 3, condition: Ready, cel: "!has(self.metadata.deletionTimestamp)", within: 2m}
  - {expect: mysqlcluster/db, condition: Healthy, for: 1s, within: 1m}
  - {expect: mysqlcluster/db, as: before}
  - {kill: pod, labels: seatrial.dev/role=primary, down: true}
  - {expect: mysqlcluster/db, condition: Available, cel: self.status.primary != before.status.primary}
  - {sql: pod, labels: seatrial.dev/role=primary, query: SELECT id FROM app.notes, cel: rows.size() == 1}
