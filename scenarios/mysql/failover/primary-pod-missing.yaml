apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary whose pod is gone, and is not made again, is replaced.
extends: ../setup/healthy.yaml
tags: [any-size, slow]
steps:
  - traffic: service/db-primary
  - stop: controller/operator
  - patch: mysqlcluster/db
    merge: {metadata: {annotations: {seatrial.dev/reconciliation-stopped: "true"}}}
  - delete: statefulset/db
    cascade: orphan
  - kill: pod/db-0
    down: true
  - delete: pod/db-0
  - start: controller/operator
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0' && self.status.members.all(m, m.name != 'db-0')
    condition: Available
