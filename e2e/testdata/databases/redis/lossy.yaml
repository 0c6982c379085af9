apiVersion: seatrial.dev/v1
kind: Scenario
name: redis-lossy
description: A replica is promoted without the last writes, while the old primary takes more.
extends: pair.yaml
steps:
  - traffic: service/primary
  - {partition: pod/db-1, from: [pod/db-0]}
  - sleep: 300ms
  - {sql: pod/db-1, database: valkey, query: REPLICAOF NO ONE}
  - patch: service/primary
    merge: {spec: {selector: {statefulset.kubernetes.io/pod-name: db-1}}}
  - sleep: 1s
