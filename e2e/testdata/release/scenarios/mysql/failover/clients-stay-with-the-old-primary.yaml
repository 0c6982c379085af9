apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary that only its clients can reach is replaced, and shows and acknowledges nothing that its successor lacks.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - traffic: service/db-primary
  - partition: pod/db-0
    from: [pod/db-1, pod/db-2, controller/operator]
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - sleep: 1s
