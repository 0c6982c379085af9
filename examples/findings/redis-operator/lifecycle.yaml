apiVersion: seatrial.dev/v1
kind: Scenario
description: A Redis is created, changed, changed back, deleted and created again.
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
  - expect: service/db
  - patch: redis/db
    merge: {spec: {storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 2Gi}}}}}}}
  - expect: pvc/db-db-0
    match: {spec: {resources: {requests: {storage: 2Gi}}}}
  - patch: redis/db
    merge: {spec: {redisExporter: {enabled: true, image: exporter}}}
  - expect: pod/db-0
    cel: size(self.spec.containers) == 2
  - patch: redis/db
    merge: {spec: {redisExporter: null}}
  - expect: pod/db-0
    cel: size(self.spec.containers) == 1
  - delete: redis/db
  - absent: pod/db-0
  - apply: *redis
  - *ready
