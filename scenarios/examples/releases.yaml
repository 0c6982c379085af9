apiVersion: seatrial.dev/v1
kind: Setup
description: The widget operator, and a previous release of it that makes no mistake.
extends: widgets.yaml
versions:
  previous:
    controllers:
      operator: {args: [--bug=none]}
