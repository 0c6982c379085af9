apiVersion: seatrial.dev/v1
kind: Scenario
description: A replica is changed behind the primary's back, and the clients are cut off for too long.
extends: ../pair.yaml
steps:
  - traffic: service/primary
    maxOutage: 200ms
  - sql: pod/db-1
    query: SELECT * FROM seatrial_traffic.rows_1 LIMIT 1
    cel: rows.size() == 1
  - sql: pod/db-1
    query: INSERT INTO seatrial_traffic.rows_1 VALUES (-1)
  - partition: traffic
    for: 500ms
