apiVersion: seatrial.dev/v1
kind: Setup
description: Runs Saremox's fork of Spotahome's Redis operator. Its pods are stubs.
vars:
  # A checkout of github.com/Saremox/redis-operator, with the operator's program at bin/manager: --set source=DIR
  source: saremox-redis-operator
network: namespaces
install:
  - chart: ${{ vars.source }}/charts/redisoperator
controllers:
  operator:
    workload: redis-operator
    command: ["${{ vars.source }}/bin/manager"]
