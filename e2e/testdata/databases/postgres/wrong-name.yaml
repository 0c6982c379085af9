apiVersion: seatrial.dev/v1
kind: Scenario
name: postgres-wrong-name
description: The server's certificate is for another name.
extends: pair.yaml
steps:
  - {sql: pod/db-0, query: SELECT 1, tls: {caSecret: server, serverName: other}, within: 3s}
