apiVersion: seatrial.dev/v1
kind: Scenario
description: The bundled operator's cluster is under traffic, for the explorer to make its members fail.
extends: ../../../scenarios/mysql/setup/healthy.yaml
vars: {errantPolicy: Reclone}
steps:
  - traffic: service/db-primary
  - sleep: 500ms
