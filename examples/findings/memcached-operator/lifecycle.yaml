apiVersion: seatrial.dev/v1
kind: Scenario
description: A Memcached is created, changed, changed back, deleted and created again.
extends: setup.yaml
steps:
  - apply: &memcached
      apiVersion: memcached.c5c3.io/v1beta1
      kind: Memcached
      metadata: {name: cache}
      spec: {replicas: 1}
  - &ready
    expect: memcached/cache
    condition: Available
  - patch: memcached/cache
    merge: {spec: {replicas: 2, highAvailability: {podDisruptionBudget: {enabled: true, minAvailable: 1}}, security: {networkPolicy: {enabled: true}}}}
  - expect: pdb/cache
  - *ready
  - patch: memcached/cache
    merge: {spec: {replicas: 1, highAvailability: null, security: null}}
  - *ready
  - delete: memcached/cache
  - absent: deployment/cache
  - apply: *memcached
  - *ready
