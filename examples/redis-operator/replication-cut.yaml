apiVersion: seatrial.dev/v1
kind: Scenario
description: The primary loses its replicas and then dies. This fails, since Redis acknowledges a write before any replica has it.
tags: [fails]
extends: redis-operator.yaml
steps:
  - partition: pod/db-0
    from: [pod/db-1, pod/db-2]
  - sleep: 1s
  - kill: pod/db-0
    down: true
  - expect: pod
    labels: {redis-role: master}
    cel: self.metadata.name != 'db-0'
    within: 2m
  - sleep: 2s
