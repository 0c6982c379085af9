apiVersion: seatrial.dev/v1
kind: Setup
description: Runs MOCO from its published images and its own manifests, up to a healthy cluster of three under traffic.
vars:
  # A checkout of github.com/cybozu-go/moco at this version: --set source=DIR
  source: moco
  version: 0.36.0
  mysql: 8.4.2
timeout: 10m
crds: ["${{ vars.source }}/config/crd"]
webhooks: ["${{ vars.source }}/config/default"]
controllers:
  moco:
    deployment: ${{ vars.source }}/config/default
    image: ghcr.io/cybozu-go/moco:${{ vars.version }}
    rbac: ["${{ vars.source }}/config/default"]
    args: [--check-interval=2s]
pods:
  - {image: "ghcr.io/cybozu-go/*", runtime: container}
  # It only passes on the slow query log.
  - {container: slow-log, runtime: stub}
steps:
  - apply:
      apiVersion: moco.cybozu.com/v1beta2
      kind: MySQLCluster
      metadata: {name: db}
      spec:
        replicas: 3
        # Else a replica that has yet to receive a transaction is not ready for its first minute.
        maxDelaySeconds: 0
        podTemplate:
          spec:
            containers:
              - {name: mysqld, image: "ghcr.io/cybozu-go/moco/mysql:${{ vars.mysql }}"}
        volumeClaimTemplates:
          - metadata: {name: mysql-data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - expect: mysqlcluster/db
    condition: Healthy
    within: 4m
  - traffic: service/moco-db-primary
    login: {user: moco-admin, secret: moco-db, key: ADMIN_PASSWORD}
  - sleep: 1s
