apiVersion: seatrial.dev/v1
kind: Setup
description: Runs the operator for external PostgreSQL servers, against this machine's PostgreSQL.
vars:
  # A checkout of github.com/movetokube/postgres-operator, with the operator's program at bin/manager: --set source=DIR
  source: ext-postgres-operator
network: namespaces
crds: ${{ vars.source }}/config/crd
images:
  example.invalid/postgres: {host: [postgres, initdb]}
pods:
  - {image: example.invalid/postgres, runtime: container}
before:
  - apiVersion: v1
    kind: Service
    metadata: {name: server}
    spec: {selector: {app: server}, ports: [{port: 5432}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: server, labels: {app: server}}
    spec:
      securityContext: {runAsUser: 65534, fsGroup: 65534}
      containers:
        - name: postgres
          image: example.invalid/postgres
          command:
            - sh
            - -ec
            - |
              if [ ! -d "$PGDATA" ]; then
                initdb --no-sync --no-locale --username postgres --wal-segsize 1
                printf '%s\n' 'host all postgres all trust' 'host all all all md5' > "$PGDATA/pg_hba.conf"
              fi
              exec postgres -h '*' -k '' -c fsync=off -c shared_buffers=8MB -c password_encryption=md5
          env: [{name: PGDATA, value: /data/pg}]
          ports: [{containerPort: 5432}]
          readinessProbe: {exec: {command: [grep, -q, ready, /data/pg/postmaster.pid]}}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, emptyDir: {}}]
controllers:
  operator:
    rbac: ${{ vars.source }}/config/rbac
    inCluster: true
    command: ["${{ vars.source }}/bin/manager"]
    args: [--leader-elect=false]
    env: {POSTGRES_HOST: server, POSTGRES_USER: postgres, POSTGRES_PASS: unused, POSTGRES_URI_ARGS: sslmode=disable, POSTGRES_DEFAULT_DATABASE: postgres}
    # It exits if the server does not answer.
    autostart: false
steps:
  - expect: pod/server
    condition: Ready
  - start: controller/operator
