apiVersion: seatrial.dev/v1
kind: Scenario
description: The one replica that lacks acknowledged writes is passed over, although it comes first.
extends: ../setup/healthy.yaml
tags: [any-size]
never:
  - expect: mysqlcluster/db
    match: {status: {primary: db-1}}
steps:
  - partition: pod/db-1
    from: [pod/db-0]
  - traffic: service/db-primary
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0' && !has(self.status.errant)
    condition: Available
