apiVersion: seatrial.dev/v1
kind: Scenario
description: One failed request counts as a failed job, which is never tried again.
extends: setup.yaml
steps:
  - {inject: error, when: {verb: create, resource: jobs}}
  - apply:
      apiVersion: jobsmanager.raczylo.com/v1beta1
      kind: ManagedJob
      metadata: {name: flow}
      spec:
        retries: 1
        groups: [{name: all, jobs: [{name: first, image: example.com/task}]}]
  - expect: job/flow-all-first
    within: 40s
