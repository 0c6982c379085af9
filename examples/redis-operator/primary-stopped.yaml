apiVersion: seatrial.dev/v1
kind: Scenario
description: The sentinels replace a primary that has shut down. Redis waits for its replicas before it exits, so no acknowledged write is lost.
extends: redis-operator.yaml
steps:
  - stop: pod/db-0
  - expect: pod
    labels: {redis-role: master}
    cel: self.metadata.name != 'db-0'
    within: 2m
  - sleep: 2s
