apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary that hears no acknowledgements, although its replicas hear it, is replaced.
extends: ../setup/healthy.yaml
tags: [slow]
matrix: {size: [3, 5]}
steps:
  - traffic: service/db-primary
  - partition: pod
    labels: {seatrial.dev/role: replica}
    from: [pod/db-0]
    oneWay: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - heal: all
