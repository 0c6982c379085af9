apiVersion: seatrial.dev/v1
kind: Setup
description: Runs the Dragonfly operator. This machine's redis-server stands in for Dragonfly, whose commands it shares but for REPLTAKEOVER.
vars:
  # A checkout of github.com/dragonflydb/dragonfly-operator, with the operator's program at bin/manager: --set source=DIR
  source: dragonfly-operator
network: namespaces
install: ${{ vars.source }}/config/default
controllers:
  operator:
    workload: dragonfly-operator-controller-manager
    command: ["${{ vars.source }}/bin/manager"]
    args: [--leader-elect=false]
pods:
  - container: dragonfly
    command: [redis-server, --port, "9999", --protected-mode, "no", --save, "", --repl-diskless-sync-delay, "0", --dir, $(SEATRIAL_ROOT)]
