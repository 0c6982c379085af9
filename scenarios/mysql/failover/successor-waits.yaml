apiVersion: seatrial.dev/v1
kind: Scenario
description: A promoted primary does not serve until a replica holds all that it has executed.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - name: behind
    partition: pod/db-1
    from: [pod/db-0, pod/db-2]
  - sql: pod/db-0
    query: INSERT INTO app.notes VALUES (1, 'on db-2 only')
  - kill: pod/db-0
    down: true
  - expect: mysqlcluster/db
    match: {status: {primary: db-2}}
  - absent: pod
    labels: {seatrial.dev/role: primary}
    for: 1s
  - sql: pod/db-2
    query: INSERT INTO app.notes VALUES (2, 'refused')
    rejected: super-read-only
  - heal: behind
  - expect: mysqlcluster/db
    match: {status: {primary: db-2}}
    condition: Available
