apiVersion: seatrial.dev/v1
kind: Scenario
description: A server that its disk has brought down restarts, and has lost no acknowledged write.
extends: ../../handmade/pair.yaml
steps:
  - traffic: service/primary
  - {disk-slow: pod/db-0, by: 20ms, for: 500ms}
  - sleep: 500ms
  - disk-error: pod/db-0
  - expect: pod/db-0
    cel: self.status.containerStatuses[0].restartCount > 1
    within: 1m
  - heal: all
  - sql: pod/db-0
    query: SET GLOBAL read_only = OFF
    within: 1m
