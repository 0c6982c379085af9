apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary whose disk stays full says so, and is replaced.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - {traffic: service/db-primary, maxOutage: 15s}
  - disk-full: pod/db-0
  - expect: mysqlcluster/db
    cel: self.status.conditions.exists(c, c.type == 'Available' && c.status == 'False' && c.reason == 'DiskFull')
  - {expect: mysqlcluster/db, condition: Available, cel: self.status.primary != 'db-0', within: 15s}
  - heal: all
