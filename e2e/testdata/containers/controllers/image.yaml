apiVersion: seatrial.dev/v1
kind: Scenario
description: The controller is given by its image.
extends: widgets.yaml
controllers:
  operator:
    image: operator.invalid/widgets
    args: ["--webhook-cert-path=${{ certDir }}"]
