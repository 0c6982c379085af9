apiVersion: seatrial.dev/v1
kind: Setup
description: Runs Arista's operator for cEOS-lab devices. Its pods are stubs.
vars:
  # A checkout of github.com/aristanetworks/arista-ceoslab-operator, with the operator's program at bin/manager: --set source=DIR
  source: arista-ceoslab-operator
network: namespaces
install: ${{ vars.source }}/config/default
controllers:
  operator:
    workload: arista-ceoslab-operator-controller-manager
    command: ["${{ vars.source }}/bin/manager"]
