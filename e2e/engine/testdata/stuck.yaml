apiVersion: seatrial.dev/v1
kind: Scenario
description: Waits to be killed, with one server frozen and one running.
steps:
  - apply: ../../testdata/handmade/servers.yaml
  - {expect: pod, condition: Ready, count: 2, within: 1m}
  - freeze: pod/db-0
  - sleep: 4m
