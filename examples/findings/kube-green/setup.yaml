apiVersion: seatrial.dev/v1
kind: Setup
description: Runs kube-green. The pods that it puts to sleep are stubs.
vars:
  # A checkout of github.com/kube-green/kube-green, with the operator's program at bin/manager: --set source=DIR
  source: kube-green
network: namespaces
install: ${{ vars.source }}/config/default
controllers:
  operator:
    workload: kube-green-controller-manager
    command: ["${{ vars.source }}/bin/manager"]
    args: [--leader-elect=false]
