apiVersion: seatrial.dev/v1
kind: Scenario
description: Five members survive the loss of the primary and a replica together.
extends: ../setup/healthy.yaml
tags: [slow]
vars: {size: 5}
steps:
  - traffic: service/db-primary
  - kill: pod
    labels: apps.kubernetes.io/pod-index in (0, 1)
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary in ['db-2', 'db-3', 'db-4']
    condition: Available
