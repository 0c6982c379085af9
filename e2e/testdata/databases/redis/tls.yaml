apiVersion: seatrial.dev/v1
kind: Scenario
name: redis-tls
description: An account that may not call INFO writes with TLS, and the check that needs INFO is said to be skipped.
extends: pair.yaml
steps:
  - traffic: service/primary
    port: secure
    login: {user: app, secret: app, key: password, database: 3}
    tls: {caSecret: server, serverName: primary, clientSecret: client}
    linearizable: true
  - sql: pod/db-0
    database: redis
    port: 6380
    tls: {clientSecret: client}
    query: CONFIG GET tls-port
    cel: "rows == [{'tls-port': '6380'}]"
  - {sql: service/primary, query: MGET greeting none, cel: "rows == [{'value': 'hello there'}, {'value': null}]"}
  - {sql: pod/db-1, database: redis, query: SET a 1, rejected: READONLY}
  - {sql: service/primary, query: BLPOP nothing 0, background: true}
