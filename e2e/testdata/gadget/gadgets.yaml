apiVersion: seatrial.dev/v1
kind: Scenario
description: A gadget is made, shrunk, grown and upgraded, and deleted.
vars: {bug: none, backoff: 5ms}
crds: [crd.yaml]
controllers:
  operator:
    go: ./operator
    args: ["--bug=${{ vars.bug }}", "--backoff=${{ vars.backoff }}"]
steps:
  - apply: {apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}, spec: {size: 2, version: one}}
  - expect: gadget/g
    condition: Ready
  - patch: gadget/g
    merge: {spec: {size: 1}}
  - expect: gadget/g
    condition: Ready
  - patch: gadget/g
    merge: {spec: {size: 2, version: two}}
  - expect: gadget/g
    condition: Ready
  - delete: gadget/g
