apiVersion: seatrial.dev/v1
kind: Scenario
description: A replica that holds commits which the primary has not finished is not called errant.
extends: ../setup/healthy.yaml
vars: {size: 5}
never:
  - expect: mysqlcluster/db
    cel: has(self.status.errant)
steps:
  - name: every commit is on db-1 long before it has its quorum
    slow: pod/db-0
    from: [pod/db-2, pod/db-3, pod/db-4]
    by: 200ms
  - traffic: service/db-primary
  - expect: pod/db-1
    match: {metadata: {labels: {seatrial.dev/role: replica}}}
    within: 0s
    for: 3s
