apiVersion: seatrial.dev/v1
kind: Setup
description: Runs Opstree's Redis operator from its published images and its own manifests, up to three servers and three sentinels under traffic.
vars:
  # A checkout of github.com/OT-CONTAINER-KIT/redis-operator at this version: --set source=DIR
  source: redis-operator
  version: v0.26.0
  redis: latest
timeout: 10m
crds: ["${{ vars.source }}/config/crd"]
before:
  apiVersion: v1
  kind: Secret
  metadata: {name: db}
  stringData: {password: only-for-this-run}
controllers:
  redis-operator:
    deployment: ${{ vars.source }}/config/default
    image: quay.io/opstree/redis-operator:${{ vars.version }}
    rbac: ["${{ vars.source }}/config/default"]
    # It watches neither pods nor StatefulSets, and looks at them this often.
    resync: 30s
pods:
  - {image: "quay.io/opstree/*", runtime: container}
steps:
  - apply:
      apiVersion: redis.redis.opstreelabs.in/v1beta2
      kind: RedisReplication
      metadata: {name: db}
      spec:
        clusterSize: 3
        podSecurityContext: {runAsUser: 1000, fsGroup: 1000}
        kubernetesConfig:
          image: quay.io/opstree/redis:${{ vars.redis }}
          redisSecret: {name: db, key: password}
        storage:
          volumeClaimTemplate:
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - expect: redisreplication/db
    match: {status: {masterNode: db-0}}
    within: 3m
  - apply:
      apiVersion: redis.redis.opstreelabs.in/v1beta2
      kind: RedisSentinel
      metadata: {name: db}
      spec:
        clusterSize: 3
        podSecurityContext: {runAsUser: 1000, fsGroup: 1000}
        kubernetesConfig:
          image: quay.io/opstree/redis-sentinel:${{ vars.redis }}
        redisSentinelConfig:
          redisReplicationName: db
          redisReplicationPassword: {secretKeyRef: {name: db, key: password}}
  - expect: sts/db-sentinel
    match: {status: {readyReplicas: 3}}
    within: 3m
  # No status says whether the sentinels have found the replicas and each other.
  - run: |
      for pod in db-sentinel-0 db-sentinel-1 db-sentinel-2; do
        until kubectl exec $pod -- redis-cli -p 26379 info sentinel | grep -q slaves=2,sentinels=3; do sleep 1; done
      done
    within: 2m
  - traffic: service/db-master
    login: {secret: db, key: password}
  - sleep: 1s
