apiVersion: seatrial.dev/v1
kind: Scenario
description: Another model is asked for, and the Deployment goes on with the old one.
extends: setup.yaml
steps:
  - apply: {apiVersion: ollama.ayaka.io/v1, kind: Model, metadata: {name: chat}, spec: {image: phi}}
  - expect: model/chat
    condition: Available
    within: 45s
  - patch: model/chat
    merge: {spec: {image: gemma}}
  - expect: deployment/ollama-model-chat
    cel: self.spec.template.spec.initContainers.exists(c, c.args.exists(a, a.contains('gemma')))
    within: 20s
