apiVersion: seatrial.dev/v1
kind: Setup
description: A healthy cluster `db` under traffic, with one backup on the claim `backups`.
extends: healthy.yaml
timeout: 8m
vars:
  errantPolicy: Reclone
  runtime: container
  store: {claimName: backups}
  # `note` stores how far the one client has come, `now` is a time just after that, and `lost` counts what a copy lacks of it.
  note: CREATE TABLE app.written (n INT PRIMARY KEY, last BIGINT); INSERT INTO app.written SELECT COUNT(*), MAX(id) FROM seatrial_traffic.rows_1
  now: kubectl create configmap point --from-literal=time=$(date -u +%FT%T.%NZ)
  lost: SELECT n - (SELECT COUNT(*) FROM seatrial_traffic.rows_1 WHERE id <= last) AS lost FROM app.written
pods:
  - {image: "seatrial-operator:*", runtime: container}
images:
  "seatrial-operator:*": {host: ["${{ vars.operatorProgram }}"]}
steps:
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: backups}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
  - {traffic: service/db-primary, clients: 1}
  - patch: mysqlcluster/db
    merge: {spec: {backup: {schedule: "0 0 29 2 *", store: "${{ vars.store }}"}}}
  - expect: cronjob/db
  - run: kubectl create job first --from=cronjob/db
  - {expect: job/first, condition: Complete, within: 2m}
