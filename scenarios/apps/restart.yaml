apiVersion: seatrial.dev/v1
kind: Scenario
description: A running stack stops in reverse, and is then ordered and gated as on a first start.
extends: [setup/ordered.yaml, setup/running-chain.yaml]
steps:
  - expect: pod/db-0
    as: old
  - apply:
      apiVersion: seatrial.dev/v1
      kind: AppOperation
      metadata: {name: restart}
      spec: {type: Restart, apps: [api, db, web]}
  - order:
      - absent: deployment/web
      - absent: deployment/api
      - absent: pod/db-0
      - {expect: pod/db-0, condition: Ready, cel: self.metadata.uid != old.metadata.uid}
      - expect: deployment/api
      - expect: deployment/web
      - {expect: appoperation/restart, match: {status: {phase: Succeeded}}}
    since: running
  - expect: pod
    condition: Ready
    count: 4
