apiVersion: seatrial.dev/v1
kind: Scenario
description: When a watch cannot be opened, the operator panics and exits.
extends: setup.yaml
steps:
  - {inject: error, when: {verb: watch, resource: redisfailovers}}
  - kill: controller/operator
  - sleep: 25s
