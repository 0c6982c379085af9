apiVersion: seatrial.dev/v1
kind: Scenario
description: On an old view, the finalizer of a deleted workflow deletes the Job of its new namesake.
extends: setup.yaml
steps:
  - apply: &flow
      apiVersion: jobsmanager.raczylo.com/v1beta1
      kind: ManagedJob
      metadata: {name: flow}
      spec:
        retries: 1
        groups: [{name: all, jobs: [{name: first, image: example.com/task}]}]
  - &done
    expect: job/flow-all-first
    condition: Complete
  - settle: 2s
  - mark: first
  - delete: managedjob/flow
  - apply: *flow
  - *done
  - settle: 2s
  - expect: job/flow-all-first
    as: job
  - {inject: rewind, to: first, beforeDeleting: job/flow-all-first, for: 8s}
  - expect: job/flow-all-first
    cel: self.metadata.uid == job.metadata.uid
    for: 8s
