apiVersion: seatrial.dev/v1
kind: Scenario
description: After a nodeSelector that no node meets has been taken back, the pod stays Pending.
extends: setup.yaml
steps:
  - apply:
      apiVersion: redis.redis.opstreelabs.in/v1beta2
      kind: Redis
      metadata: {name: db}
      spec:
        kubernetesConfig: {image: "quay.io/opstree/redis:v8"}
  - expect: pod/db-0
    condition: Ready
  - patch: redis/db
    merge: {spec: {nodeSelector: {disk: nowhere}}}
  - expect: pod/db-0
    match: {spec: {nodeSelector: {disk: nowhere}}}
  - patch: redis/db
    merge: {spec: {nodeSelector: null}}
  - expect: pod/db-0
    match: {status: {phase: Running}}
    within: 20s
