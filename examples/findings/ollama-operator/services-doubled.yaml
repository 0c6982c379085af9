apiVersion: seatrial.dev/v1
kind: Scenario
description: While its cache lacks the Service that it has made, the operator makes more under other random names.
extends: setup.yaml
steps:
  - {inject: lag, when: {resource: services, name: ollama-srv-*}, lasts: 12s}
  - apply: {apiVersion: ollama.ayaka.io/v1, kind: Model, metadata: {name: chat}, spec: {image: phi}}
  - expect: model/chat
    condition: Available
    within: 45s
  - expect: service
    count: 2
    within: 10s
