apiVersion: seatrial.dev/v1
kind: Scenario
description: The Service leads to stubs.
pods: [{image: "mysql:*", runtime: stub}]
steps:
  - apply: ../servers.yaml
  - expect: pod/db-0
    condition: Ready
  - traffic: service/primary
