apiVersion: seatrial.dev/v1
kind: Scenario
description: A primary that clients reach and replicas do not is replaced. The client of a commit that is stuck on it never hears success.
extends: ../setup/healthy.yaml
tags: [any-size, slow]
steps:
  - traffic: service/db-primary
  - partition: pod/db-0
    from: [{ref: pod, labels: seatrial.dev/role=replica}]
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'stuck')
    background: true
    rejected: .
  - expect: mysqlcluster/db
    cel: self.status.primary != 'db-0' && self.status.recoveries[0].reason == 'PrimaryCutOff'
    condition: Available
  - name: the commit ends once its client has gone
    expect: mysqlcluster/db
    match: {status: {state: Degraded, errant: [db-0]}}
  - sql: pod/db-0
    query: ${{ vars.waiting }}
    cel: rows[0].waiting == 0
