apiVersion: seatrial.dev/v1
kind: Setup
description: Runs the etcd operator, with this machine's etcd in its pods.
vars:
  # A checkout of github.com/etcd-io/etcd-operator, with the operator's program at bin/manager: --set source=DIR
  source: etcd-operator
network: namespaces
install: ${{ vars.source }}/config/default
images:
  "*/etcd:*": {host: [etcd]}
pods:
  - {container: etcd, runtime: container}
controllers:
  operator:
    workload: etcd-operator-controller-manager
    command: ["${{ vars.source }}/bin/manager"]
    args: [--leader-elect=false]
    # It sleeps this long while it waits for a StatefulSet.
    resync: 3s
