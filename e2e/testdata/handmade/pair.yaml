apiVersion: seatrial.dev/v1
kind: Setup
description: A primary and an asynchronous replica, with no operator and no GTIDs.
steps:
  - apply: servers.yaml
  - expect: pod
    condition: Ready
    count: 2
    within: 1m
  - sql: pod/db-0
    query: SET GLOBAL read_only = OFF
  - sql: pod/db-1
    query: |
      CHANGE REPLICATION SOURCE TO SOURCE_HOST = '${{ object('pod/db-0').status.podIP }}',
        SOURCE_USER = 'root', SOURCE_PASSWORD = 'secret', GET_SOURCE_PUBLIC_KEY = 1;
      START REPLICA
  - sql: pod/db-0
    query: SHOW STATUS LIKE 'Rpl_semi_sync_source_clients'
    cel: rows[0].Value == '1'
