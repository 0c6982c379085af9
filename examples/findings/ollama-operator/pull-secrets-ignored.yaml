apiVersion: seatrial.dev/v1
kind: Scenario
description: The pull secrets of a Model reach no pod.
extends: setup.yaml
steps:
  - apply: {apiVersion: ollama.ayaka.io/v1, kind: Model, metadata: {name: chat}, spec: {image: phi, imagePullSecrets: [{name: registry}]}}
  - expect: model/chat
    condition: Available
    within: 45s
  - expect: deployment/ollama-model-chat
    cel: has(self.spec.template.spec.imagePullSecrets)
    within: 10s
