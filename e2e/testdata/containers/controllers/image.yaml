apiVersion: seatrial.dev/v1
kind: Scenario
description: The controller is given by its image, and upgraded to one that its Deployment gives.
extends: widgets.yaml
controllers:
  operator:
    image: operator.invalid/widgets
    args: ["--webhook-cert-path=${{ certDir }}"]
versions:
  deployed:
    controllers:
      operator: {image: null, args: null, deployment: ../manager.yaml}
steps:
  - upgrade: deployed
  - {patch: widget/a, merge: {spec: {size: 0}}, rejected: must keep one}
  - delete: widget/a
