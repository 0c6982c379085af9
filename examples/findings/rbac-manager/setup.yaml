apiVersion: seatrial.dev/v1
kind: Setup
description: Runs RBAC Manager.
vars:
  # A checkout of github.com/FairwindsOps/rbac-manager, with the operator's program at bin/manager: --set source=DIR
  source: rbac-manager
network: namespaces
install: ${{ vars.source }}/deploy
isolation: cluster
controllers:
  operator:
    workload: rbac-manager
    command: ["${{ vars.source }}/bin/manager"]
