apiVersion: seatrial.dev/v1
kind: Scenario
description: What a cluster owns is put back when it is changed or deleted, unless reconciliation is stopped, and goes with the cluster.
extends: ../../operator.yaml
tags: [mysql]
pods:
  - {image: "mysql:*", runtime: stub}
steps:
  - apply: ../cluster.yaml
  - {expect: mysqlcluster/db, condition: Reconciled}
  - {expect: secret/db, as: original}
  - {delete: secret/db, wait: false}
  - expect: secret/db
    cel: self.metadata.uid != original.metadata.uid && self.data == original.data
  - {patch: secret/db, merge: {stringData: {operator-password: edited}}}
  - {expect: secret/db, cel: self.data == original.data}
  - patch: service/db-primary
    merge: {spec: {selector: {seatrial.dev/role: null}}}
  - expect: service/db-primary
    match: {spec: {selector: {seatrial.dev/role: primary}}}
  - patch: statefulset/db
    merge: {spec: {replicas: 2}}
  - {expect: statefulset/db, match: {spec: {replicas: 3}}}
  - patch: mysqlcluster/db
    merge: {metadata: {annotations: {seatrial.dev/reconciliation-stopped: "true"}}}
  - {expect: mysqlcluster/db, condition: Reconciled=False}
  - delete: service/db-replica
  - {absent: service/db-replica, for: 500ms}
  - patch: mysqlcluster/db
    merge: {metadata: {annotations: {seatrial.dev/reconciliation-stopped: null}}}
  - expect: service/db-replica
  - {metric: controller/operator, series: seatrial_mysql_checks_total, cel: value > 0}
  - delete: mysqlcluster/db
  - {metric: controller/operator, series: seatrial_mysql_checks_total, missing: true}
  - check: "['statefulset', 'service', 'secret', 'pdb'].all(kind, objects(kind).size() == 0) && object('configmap/db') == null"
