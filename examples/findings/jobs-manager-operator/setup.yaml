apiVersion: seatrial.dev/v1
kind: Setup
description: Runs the jobs manager operator. The pods of its jobs are stubs that succeed.
vars:
  # A checkout of github.com/lukaszraczylo/jobs-manager-operator, with the operator's program at bin/manager: --set source=DIR
  source: jobs-manager-operator
network: namespaces
install: ${{ vars.source }}/config/default
controllers:
  operator:
    workload: jobs-manager-operator-controller-manager
    command: ["${{ vars.source }}/bin/manager"]
