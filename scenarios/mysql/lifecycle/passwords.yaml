apiVersion: seatrial.dev/v1
kind: Scenario
description: Passwords are rotated under load, wherever the operator dies, and the cluster can fail over with the new ones.
extends: ../setup/healthy.yaml
tags: [slow]
vars:
  passwordGrace: 8s
  errantPolicy: Reclone
  present: {user: root, secret: db, key: root-password}
  former: {user: root, secret: former, key: root-password}
matrix:
  dies:
    - {crash: crash-after, verb: update, nth: 1}
    - {crash: crash-before, verb: update, nth: 2}
    - {crash: crash-after, verb: update, nth: 2}
    - {crash: crash-after, verb: update, nth: 3}
steps:
  - {traffic: service/db-primary, login: "${{ vars.present }}", maxOutage: 15s}
  - {expect: secret/db, as: old}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: former}, data: "${{ old.data }}"}
  - {inject: "${{ vars.dies.crash }}", when: {verb: "${{ vars.dies.verb }}", resource: secrets, nth: "${{ vars.dies.nth }}"}}
  - {patch: mysqlcluster/db, merge: {spec: {passwordGeneration: 1}}}
  - expect: secret/db
    cel: old.data.all(key, self.data[key] != old.data[key])
  - {sql: pod, login: "${{ vars.former }}", query: DO 0}
  - {sql: pod, login: "${{ vars.present }}", query: DO 0}
  - {expect: mysqlcluster/db, match: {status: {passwordGeneration: 1}}}
  - {expect: event, match: {reason: PasswordsRotated}}
  - sql: pod
    login: ${{ vars.present }}
    query: SELECT user FROM mysql.user WHERE user_attributes->'$.additional_password' IS NOT NULL
    cel: rows.size() == 0
  - {expect: secret/db, as: new}
  - sql: pod
    labels: seatrial.dev/role=replica
    login: ${{ vars.present }}
    query: SELECT TO_BASE64(user_password) = '${{ new.data['replication-password'] }}' AS renewed FROM mysql.slave_master_info
    cel: rows[0].renewed == 1
  - {kill: pod/db-0, down: true}
  - {expect: mysqlcluster/db, condition: Available, cel: self.status.primary != 'db-0'}
