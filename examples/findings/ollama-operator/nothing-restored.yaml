apiVersion: seatrial.dev/v1
kind: Scenario
description: The operator watches none of its objects, so a Deployment that is deleted stays so.
extends: setup.yaml
steps:
  - apply: {apiVersion: ollama.ayaka.io/v1, kind: Model, metadata: {name: chat}, spec: {image: phi}}
  - expect: model/chat
    condition: Available
    within: 45s
  - settle: 6s
  - delete: deployment/ollama-model-chat
  - expect: deployment/ollama-model-chat
    within: 20s
