apiVersion: seatrial.dev/v1
kind: Setup
description: Runs C5C3's Memcached operator. Its pods are stubs.
vars:
  # A checkout of github.com/C5C3/memcached-operator, with the operator's program at bin/manager: --set source=DIR
  source: memcached-operator
network: namespaces
install: ${{ vars.source }}/config/default
knownCRDs: [monitoring.coreos.com]
controllers:
  operator:
    workload: memcached-operator-controller-manager
    command: ["${{ vars.source }}/bin/manager"]
    args: [--leader-elect=false]
