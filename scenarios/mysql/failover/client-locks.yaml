apiVersion: seatrial.dev/v1
kind: Scenario
description: No client's lock on the replicas holds up a failover, or the repair that follows it.
extends: ../setup/healthy.yaml
tags: [slow]
matrix:
  lock:
    - FLUSH TABLES WITH READ LOCK
    - LOCK TABLES app.notes READ
    - LOCK INSTANCE FOR BACKUP
    - BEGIN; SELECT * FROM app.notes
    - BEGIN; SELECT * FROM app.notes FOR SHARE
steps:
  - traffic: service/db-primary
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.lock }}; DO SLEEP(600)", background: true}
  - {sql: pod, labels: seatrial.dev/role=replica, query: "${{ vars.held }}", cel: rows.size() == 1}
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'behind a lock'); ALTER TABLE app.notes ADD seen BOOL
  - {kill: pod/db-0, down: true}
  - {expect: mysqlcluster/db, condition: Available, cel: self.status.primary != 'db-0', within: 20s}
  - {sql: pod, labels: seatrial.dev/role, query: SELECT seen FROM app.notes, cel: rows.size() == 1}
