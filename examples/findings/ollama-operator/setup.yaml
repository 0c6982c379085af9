apiVersion: seatrial.dev/v1
kind: Setup
description: Runs the Ollama operator. Its pods are stubs.
vars:
  # A checkout of github.com/nekomeowww/ollama-operator, with the operator's program at bin/manager: --set source=DIR
  source: ollama-operator
network: namespaces
install: ${{ vars.source }}/config/default
controllers:
  operator:
    workload: ollama-operator-controller-manager
    command: ["${{ vars.source }}/bin/manager"]
