apiVersion: seatrial.dev/v1
kind: Scenario
description: The controller is given by its Deployment alone.
extends: widgets.yaml
controllers:
  operator:
    deployment: ../manager.yaml
