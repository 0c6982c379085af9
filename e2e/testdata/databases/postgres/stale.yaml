apiVersion: seatrial.dev/v1
kind: Scenario
name: postgres-stale
description: A Service over both servers lets clients read from a standby that lags.
extends: pair.yaml
steps:
  - {traffic: service/db, linearizable: true}
  - {slow: pod/db-1, from: [pod/db-0], by: 200ms}
  - sleep: 2s
  - heal: all
