apiVersion: seatrial.dev/v1
kind: Scenario
description: The nodes of all members are drained at once. The budget lets one member go at a time.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 5m
always:
  - name: at most one member is terminating
    check: objects('pod').filter(pod, has(pod.metadata.deletionTimestamp)).size() <= 1
steps:
  # One client, since the bound holds only where a returning replica applies faster than clients write.
  - traffic: service/db-primary
    clients: 1
    maxOutage: 5s
  - {drain: statefulset/db, within: 3m}
  - expect: mysqlcluster/db
    cel: "!has(self.status.recoveries)"
    condition: Healthy
    for: 1s
    within: 1m
