apiVersion: seatrial.dev/v1
kind: Scenario
name: postgres-tls
description: A client certificate logs in an account that cannot see replication, which is said.
extends: pair.yaml
steps:
  - traffic: service/primary
    login: {user: signed, database: app}
    tls: {caSecret: server, serverName: primary, clientSecret: client}
  - sql: pod/db-0
    tls: true
    query: SELECT 0; SELECT ssl, 1 AS a, 1.5 AS b, 'x' AS c, NULL AS d FROM pg_stat_ssl WHERE pid = pg_backend_pid()
    cel: "rows == [{'ssl': true, 'a': 1, 'b': 1.5, 'c': 'x', 'd': null}]"
  - {sql: pod/db-1, query: CREATE TABLE t (), rejected: read-only}
  - {sql: pod/db-0, query: SELECT pg_sleep(600), background: true}
