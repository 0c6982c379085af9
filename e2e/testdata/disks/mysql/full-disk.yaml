apiVersion: seatrial.dev/v1
kind: Scenario
description: A server on a full disk says so, which is no error of the run's, and has lost no acknowledged write once it has room.
extends: ../../handmade/pair.yaml
steps:
  - traffic: service/primary
  - disk-full: pod/db-0
  - log: pod/db-0
    matches: No space left on device
  - heal: all
  # It would try again only after a minute.
  - kill: pod/db-0
  - sql: pod/db-0
    query: SET GLOBAL read_only = OFF
    within: 1m
