apiVersion: seatrial.dev/v1
kind: Scenario
name: postgres-lossy
description: An asynchronous standby is promoted without the last writes.
extends: pair.yaml
steps:
  - traffic: service/primary
  - {partition: pod/db-1, from: [pod/db-0]}
  - sleep: 1s
  - {kill: pod/db-0, down: true}
  - {sql: pod/db-1, query: SELECT pg_promote()}
  - patch: service/primary
    merge: {spec: {selector: {statefulset.kubernetes.io/pod-name: db-1}}}
