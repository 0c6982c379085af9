apiVersion: seatrial.dev/v1
kind: Setup
description: Starts web, which depends on api, which depends on db, and marks that point as `running`.
extends: images.yaml
steps:
  - apply: chain.yaml
  - apply: start.yaml
  - expect: appoperation/start
    match: {status: {phase: Succeeded}}
  - mark: running
