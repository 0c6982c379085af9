apiVersion: seatrial.dev/v1
kind: Scenario
description: A replaced primary starts again. This fails, since it still has the label that the Service selects, so that the Service leads to two primaries.
tags: [fails]
extends: redis-operator.yaml
never:
  - expect: endpoints/db-master
    cel: >-
      ['db-0', successor.metadata.name].all(name, self.subsets[0].addresses.exists(a, a.targetRef.name == name))
steps:
  - stop: pod/db-0
  - expect: pod
    labels: {redis-role: master}
    cel: self.metadata.name != 'db-0'
    as: successor
    within: 2m
  - start: pod/db-0
  - expect: pod/db-0
    match: {metadata: {labels: {redis-role: slave}}}
    within: 2m
