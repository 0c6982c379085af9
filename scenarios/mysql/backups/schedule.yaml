apiVersion: seatrial.dev/v1
kind: Scenario
description: The CronJob follows spec.backup, rests while the cluster has no primary, and goes with the setting.
extends: ../../operator.yaml
pods:
  - {image: "mysql:*", runtime: stub}
steps:
  - apply: ../cluster.yaml
  - patch: mysqlcluster/db
    merge: {spec: {backup: {schedule: "@daily", store: {}}}}
    rejected: give either claimName or s3
  - patch: mysqlcluster/db
    merge: {spec: {restore: {cluster: other, store: {claimName: backups}}}}
    rejected: restore cannot be changed
  - {patch: mysqlcluster/db, merge: {spec: {backup: {schedule: now and then, store: {claimName: backups}}}}}
  - {expect: mysqlcluster/db, cel: "self.status.conditions.exists(c, c.type == 'Reconciled' && c.message.contains('spec.schedule'))"}
  - {patch: mysqlcluster/db, merge: {spec: {backup: null}}}
  - patch: mysqlcluster/db
    merge:
      spec:
        backup:
          schedule: 0 3 * * *
          store: {s3: {endpoint: "https://s3.example.com", bucket: backups, secretName: keys}}
  - {expect: cronjob/db, match: {spec: {schedule: 0 3 * * *, suspend: true, concurrencyPolicy: Forbid}}}
  - {patch: mysqlcluster/db, subresource: status, merge: {status: {primary: db-0, size: 3}}}
  - {expect: cronjob/db, match: {spec: {suspend: false}}}
  - {patch: mysqlcluster/db, merge: {spec: {backup: null}}}
  - absent: cronjob/db
