apiVersion: seatrial.dev/v1
kind: Scenario
description: A controller that is a shell loop gives each gadget two ConfigMaps.
vars: {bug: none}
crds: [crd.yaml]
controllers:
  loop:
    command: [sh, loop.sh, "${{ vars.bug }}"]
steps:
  - apply: {apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}, spec: {size: 1}}
  - expect: configmap/g-first
