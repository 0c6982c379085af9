apiVersion: seatrial.dev/v1
kind: Setup
description: The widget operator, under its own RBAC. `--set bug=NAME` makes it make a mistake.
vars:
  bug: none
crds: [../../../../../examples/widget-operator/config/crd/bases]
controllers:
  operator:
    go: ../../../../../examples/widget-operator/cmd
    args: ["--bug=${{ vars.bug }}"]
    rbac: [../../../../../examples/widget-operator/config/rbac]
