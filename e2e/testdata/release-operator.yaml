apiVersion: seatrial.dev/v1
kind: Scenario
description: A cluster that the released operator has made keeps its writes through an upgrade, and gains what today's has.
extends: ../../scenarios/mysql/setup/healthy.yaml
timeout: 8m
versions:
  released:
    git: c46303a82941271f60d2fbae239a650e45311f82
    controllers:
      operator: {go: ../../cmd/seatrial-operator, args: ["--http-address=127.0.0.1:${{ port('http') }}"]}
startAt: released
steps:
  - {traffic: service/db-primary, clients: 1, maxOutage: 15s, login: {user: root, secret: db, key: root-password}}
  - {expect: secret/db, match: {immutable: true}, as: old}
  - upgrade: current
  - {expect: secret/db, cel: "!has(self.immutable) && self.data == old.data"}
  - {expect: pvc, count: 3, cel: "self.metadata.ownerReferences.map(o, o.kind) == ['MySQLCluster']"}
  - {expect: pod, count: 3, cel: "'seatrial.dev/authority' in self.metadata.annotations", within: 3m}
  - {expect: mysqlcluster/db, condition: Healthy, for: 1s, within: 1m}
  - sql: pod
    labels: seatrial.dev/role=replica
    tls: {caSecret: db.tls, serverName: db}
    query: SHOW REPLICA STATUS
    cel: rows[0].Source_SSL_CA_File.endsWith('ca.crt')
