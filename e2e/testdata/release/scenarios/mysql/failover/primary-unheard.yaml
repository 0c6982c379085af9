apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary whose replicas cannot hear it, although it hears them, is replaced.
extends: ../setup/healthy.yaml
matrix: {size: [3, 5]}
tags: [slow]
steps:
  - traffic: service/db-primary
  - partition: pod/db-0
    from: [{ref: pod, labels: seatrial.dev/role=replica}]
    oneWay: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0'
    condition: Available
  - heal: all
