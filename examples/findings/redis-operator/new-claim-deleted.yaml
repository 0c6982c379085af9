apiVersion: seatrial.dev/v1
kind: Scenario
description: On an old view, the finalizer of a deleted Redis deletes the claim of its namesake.
extends: setup.yaml
steps:
  - apply: &redis
      apiVersion: redis.redis.opstreelabs.in/v1beta2
      kind: Redis
      metadata: {name: db}
      spec:
        kubernetesConfig: {image: "quay.io/opstree/redis:v8"}
        storage:
          volumeClaimTemplate:
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - &ready
    expect: pod/db-0
    condition: Ready
  - mark: first
  - delete: redis/db
  - absent: pvc/db-db-0
  - apply: *redis
  - *ready
  - {inject: rewind, to: first, beforeDeleting: pvc/db-db-0, for: 8s}
  - expect: pvc/db-db-0
    match: {metadata: {deletionTimestamp: null}}
    for: 10s
