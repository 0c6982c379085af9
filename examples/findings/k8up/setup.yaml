apiVersion: seatrial.dev/v1
kind: Setup
description: Runs K8up. The pods of its jobs are stubs that succeed.
vars:
  # A checkout of github.com/k8up-io/k8up, with the operator's program at bin/manager: --set source=DIR
  source: k8up
network: namespaces
install:
  - chart: ${{ vars.source }}/charts/k8up
controllers:
  operator:
    workload: k8up
    command: ["${{ vars.source }}/bin/manager"]
    env: {BACKUP_ENABLE_LEADER_ELECTION: "false"}
    # It looks at a running backup this often.
    resync: 5s
before:
  - apiVersion: v1
    kind: Secret
    metadata: {name: repository}
    stringData: {password: only-for-this-run}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: app}
    spec:
      containers: [{name: app, image: app, volumeMounts: [{name: data, mountPath: /data}]}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
steps:
  - expect: pod/app
    condition: Ready
