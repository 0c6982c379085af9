apiVersion: seatrial.dev/v1
kind: Scenario
description: A server with another certificate is taken for a member neither by the operator nor by a replica.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  # mysqld has made a certificate of its own in the data directory.
  - sql: pod/db-0
    query: SET GLOBAL ssl_ca = 'ca.pem', GLOBAL ssl_cert = 'server-cert.pem', GLOBAL ssl_key = 'server-key.pem'; ALTER INSTANCE RELOAD TLS
  - {patch: mysqlcluster/db, merge: {metadata: {annotations: {seatrial.dev/clustering-stopped: "true"}}}}
  - {expect: mysqlcluster/db, condition: ClusteringActive=False}
  - {sql: pod/db-1, query: STOP REPLICA IO_THREAD; START REPLICA IO_THREAD}
  - {sql: pod/db-1, query: SHOW REPLICA STATUS, cel: "rows[0].Last_IO_Error.contains('certificate verify failed')"}
  - {patch: mysqlcluster/db, merge: {metadata: {annotations: {seatrial.dev/clustering-stopped: null}}}}
  - {log: controller/operator, matches: failed to verify certificate}
  - {expect: mysqlcluster/db, condition: Available=Unknown}
