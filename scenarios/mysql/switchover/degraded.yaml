apiVersion: seatrial.dev/v1
kind: Scenario
description: A degraded cluster switches over too, to the replica that it has.
extends: ../setup/healthy.yaml
tags: [slow]
steps:
  - traffic: service/db-primary
  - kill: pod/db-1
    down: true
  - expect: mysqlcluster/db
    match: {status: {state: Degraded}}
  - patch: pod/db-0
    merge: {metadata: {annotations: {seatrial.dev/demote: "true"}}}
  - expect: mysqlcluster/db
    match: {status: {state: Degraded, primary: db-2, recoveries: null}}
