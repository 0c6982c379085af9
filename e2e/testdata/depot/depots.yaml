apiVersion: seatrial.dev/v1
kind: Scenario
description: A depot is made, changed, deleted and made again.
vars: {bug: none, elect: false, sleepy: false}
crds: [crd.yaml]
controllers:
  operator:
    go: ./operator
    args: ["--bug=${{ vars.bug }}", "--elect=${{ vars.elect }}", "--sleepy=${{ vars.sleepy }}", "--namespace=${{ ns }}"]
pods:
  - image: example.com/depot
    exec: [{stdout: "7.1"}]
    http: [{path: /token, body: open-sesame}]
steps:
  - apply: &depot {apiVersion: example.com/v1, kind: Depot, metadata: {name: d}, spec: {tier: bronze}}
  - expect: depot/d
    condition: Ready
  - patch: depot/d
    merge: {spec: {tier: gold}}
  - expect: depot/d
    condition: Ready
  - delete: depot/d
  - apply: *depot
  - expect: depot/d
    condition: Ready
