apiVersion: seatrial.dev/v1
kind: Setup
volumes: {sized: true, snapshots: true}
vars: {size: 3, wait: 10s}
crds: crd.yaml
webhooks: [crd.yaml]
before:
  - widget.yaml
  - {apiVersion: v1, kind: Secret, metadata: {name: login}}
controllers:
  operator:
    command: [./bin/manager, --verbose]
    args: [--workers, 4, "--metrics=:${{ port('metrics') }}"]
    env: {CERTS: "${{ certDir }}", VERSION: 8.10, DEBUG: true}
    replicas: 2
    rbac: crd.yaml
    metrics: ${{ port('metrics') }}
    webhook:
      port: ${{ port('webhook') }}
    inCluster: yes
    deployment: crd.yaml
    resync: 2s
    mayExit: true
  built: {go: ., autostart: false, restart: false, webhook: true}
  linked: {func: widgets}
pods:
  - image: "nginx:*"
    labels: {app: web}
    owner: Job
    readyAfter: 1s
    stopAfter: 2s
    neverReady: true
    exitCode: 0
    exec: [{matches: ^ping, stdout: pong, exitCode: 1}]
    http: [{port: 80, path: /health, body: {ok: true}, tlsSecret: serving}]
  - {container: agent, pod: "db-*", command: [./agent, "${{ ns }}"]}
  - {image: "percona:*", runtime: mysql}
  - {image: "hungry:*", oomKilled: true}
  - {image: "typo:*", pullFails: true}
explore:
  masks: ["Secret:data.password"]
