apiVersion: seatrial.dev/v1
kind: Setup
description: Runs Zalando's PostgreSQL operator, with its timers shortened. Its pods are stubs that answer as Patroni does.
vars:
  # A checkout of github.com/zalando/postgres-operator, with the operator's program at bin/manager: --set source=DIR
  source: postgres-operator
network: namespaces
install:
  - chart: ${{ vars.source }}/charts/postgres-operator
    set:
      configGeneral: {enable_crd_registration: false, resync_period: 3s, repair_period: 2s}
      configDebug: {enable_database_access: false}
      configTimeouts: {resource_check_interval: 200ms, resource_check_timeout: 5s, ready_wait_interval: 200ms, patroni_api_check_interval: 200ms}
controllers:
  operator:
    workload: postgres-operator
    command: ["${{ vars.source }}/bin/manager"]
    args: [--kubeqps=100, --kubeburst=200]
    resync: 3s
pods:
  - container: postgres
    http:
      - {port: 8008, path: /patroni, body: {state: running, role: primary, server_version: 180000}}
      - {port: 8008, path: /cluster, body: {members: [{name: acid-db-0, role: leader, state: running}]}}
      - {port: 8008, path: /config, body: {loop_wait: 10, ttl: 30}}
