apiVersion: seatrial.dev/v1
kind: Setup
description: Runs Opstree's Redis operator, with this machine's redis-server in its pods.
vars:
  # A checkout of github.com/OT-CONTAINER-KIT/redis-operator, with the operator's program at bin/manager: --set source=DIR
  source: redis-operator
network: namespaces
install: ${{ vars.source }}/config/default
controllers:
  operator:
    workload: redis-operator-redis-operator
    command: ["${{ vars.source }}/bin/manager"]
    args: [--leader-elect=false]
pods:
  - image: quay.io/opstree/redis
    command: [redis-server, --protected-mode, "no", --save, "", --repl-diskless-sync-delay, "0", --dir, $(SEATRIAL_ROOT)]
