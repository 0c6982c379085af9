apiVersion: seatrial.dev/v1
kind: Setup
description: Runs Mittwald's replicator, with its 30 minutes between full passes shortened.
vars:
  # A checkout of github.com/mittwald/kubernetes-replicator, with the operator's program at bin/manager: --set source=DIR
  source: kubernetes-replicator
network: namespaces
install:
  - chart: ${{ vars.source }}/deploy/helm-chart/kubernetes-replicator
controllers:
  operator:
    workload: kubernetes-replicator
    command: ["${{ vars.source }}/bin/manager"]
    args: [--resync-period=1s]
    resync: 1s
