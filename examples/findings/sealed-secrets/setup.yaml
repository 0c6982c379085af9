apiVersion: seatrial.dev/v1
kind: Setup
description: Runs the Sealed Secrets controller.
vars:
  # A checkout of github.com/bitnami-labs/sealed-secrets, with the operator's program at bin/manager: --set source=DIR
  source: sealed-secrets
network: namespaces
install:
  - chart: ${{ vars.source }}/helm/sealed-secrets
controllers:
  operator:
    workload: sealed-secrets
    command: ["${{ vars.source }}/bin/manager"]
    args: [--key-size=1024]
