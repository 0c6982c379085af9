apiVersion: seatrial.dev/v1
kind: Setup
description: Leaves the leader in the middle of a Start, with db up, api stuck until its image is mended, and web to come.
extends: [two-replicas.yaml, ../../apps/setup/ordered.yaml]
steps:
  - apply: ../../apps/setup/chain.yaml
  - patch: app/api
    merge: {spec: {image: "broken:1"}}
  - apply: ../../apps/setup/start.yaml
  - expect: appoperation/start
    cel: self.status.message.endsWith('api is not ready')
  - expect: service/api
  - expect: pod/db-0
    as: db
  - settle: 200ms
