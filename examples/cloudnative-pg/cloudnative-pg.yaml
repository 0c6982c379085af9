apiVersion: seatrial.dev/v1
kind: Setup
description: Runs CloudNativePG from its published images and its own manifest, up to a healthy cluster of three under traffic.
vars:
  # A checkout of github.com/cloudnative-pg/cloudnative-pg at this version: --set source=DIR
  source: cloudnative-pg
  version: 1.30.0
  postgresql: 18.4-system-trixie
  # With false, which is the operator's default, a commit waits for no replica.
  synchronous: true
timeout: 10m
# The operator writes its own authority into its webhook configurations.
isolation: cluster
crds: ["${{ vars.source }}/releases/cnpg-${{ vars.version }}.yaml"]
webhooks: ["${{ vars.source }}/releases/cnpg-${{ vars.version }}.yaml"]
controllers:
  cnpg:
    deployment: ${{ vars.source }}/releases/cnpg-${{ vars.version }}.yaml
    rbac: ["${{ vars.source }}/releases/cnpg-${{ vars.version }}.yaml"]
pods:
  - {image: "ghcr.io/cloudnative-pg/*", runtime: container}
steps:
  - apply:
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      metadata: {name: db}
      spec:
        instances: 3
        imageName: ghcr.io/cloudnative-pg/postgresql:${{ vars.postgresql }}
        storage: {size: 1Gi}
        bootstrap:
          # With this, `traffic` can tell whom a replica follows, and so compare its rows.
          initdb: {database: app, owner: app, postInitApplicationSQL: [GRANT pg_read_all_stats TO app]}
        postgresql: "${{ vars.synchronous ? {'synchronous': {'method': 'any', 'number': 1}} : {} }}"
  - expect: clusters.postgresql.cnpg.io/db
    match: {status: {readyInstances: 3, currentPrimary: db-1, phase: Cluster in healthy state}}
    within: 5m
  - traffic: service/db-rw
    login: {secret: db-app, userKey: username, key: password}
    tls: {caSecret: db-ca, serverName: db-rw}
  - sleep: 1s
