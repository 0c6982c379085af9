apiVersion: seatrial.dev/v1
kind: Scenario
description: Members, the operator and clients verify the cluster's certificate, which is replaced under load if it is deleted.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 6m
vars:
  verified: {caSecret: db.tls, serverName: db-primary}
  plain: |
    SELECT processlist_user FROM performance_schema.threads WHERE processlist_user LIKE 'seatrial\_%' AND connection_type != 'SSL/TLS'
steps:
  - {sql: pod, tls: "${{ vars.verified }}", query: "${{ vars.plain }}", cel: rows.size() == 0}
  - {sql: pod, labels: seatrial.dev/role=replica, query: SHOW REPLICA STATUS, cel: "rows[0].Source_SSL_CA_File.endsWith('ca.crt')"}
  - {traffic: service/db-primary, clients: 1, maxOutage: 15s}
  - {expect: secret/db.tls, as: old}
  - {delete: secret/db.tls, wait: false}
  - expect: pod
    count: 3
    cel: bytes(self.metadata.annotations['seatrial.dev/authority']) != base64.decode(old.data['ca.crt'])
    within: 3m
  - {expect: mysqlcluster/db, condition: Healthy, for: 1s, within: 1m}
  - {sql: pod, tls: "${{ vars.verified }}", query: "${{ vars.plain }}", cel: rows.size() == 0}
  - {sql: pod, labels: seatrial.dev/role=replica, query: SHOW REPLICA STATUS, cel: "rows[0].Source_SSL_CA_File.endsWith('ca.crt')"}
