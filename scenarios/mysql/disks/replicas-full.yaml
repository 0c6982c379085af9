apiVersion: seatrial.dev/v1
kind: Scenario
description: Once the replicas have room again, writes go on without MySQL's pause of a minute, and without a failover.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - {traffic: service/db-primary, maxOutage: 20s}
  - {disk-full: pod, labels: seatrial.dev/role=replica}
  # They go on answering while the operator asks whether there is room.
  - expect: mysqlcluster/db
    cel: self.status.conditions.exists(c, c.message == 'db-1 waits for room on its disk; db-2 waits for room on its disk')
    for: 5s
  - heal: all
  - {expect: mysqlcluster/db, condition: Healthy, match: {status: {primary: db-0}}, for: 2s, within: 15s}
