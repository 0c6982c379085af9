apiVersion: seatrial.dev/v1
kind: Scenario
description: A replica finds its source by name, also at the new address of a pod that was replaced.
tags: [names]
extends: ../pair.yaml
steps:
  - sql: pod/db-1
    query: |
      STOP REPLICA;
      CHANGE REPLICATION SOURCE TO SOURCE_HOST = 'db-0.db.${{ ns }}.svc.cluster.local', SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 100;
      START REPLICA
  - delete: pod/db-0
    grace: 0s
    as: old
  - expect: pod/db-0
    condition: Ready
    cel: self.status.podIP != old.status.podIP
  - sql: pod/db-0
    query: SET GLOBAL read_only = OFF
  - traffic: service/primary
  - sql: pod/db-1
    query: SELECT @@hostname AS host FROM seatrial_traffic.rows_1 LIMIT 1
    cel: rows[0].host == 'db-1'
