apiVersion: seatrial.dev/v1
kind: Scenario
description: Fails, since it waits for a pod whose image is missing.
extends: ../box.yaml
vars: {registry: "127.0.0.1:1"}
pods: [{runtime: container}]
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        containers: [{name: main, image: "${{ vars.registry }}/absent:1"}]
  - {expect: pod/p, match: {status: {containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]}}}
  - {expect: pod/p, condition: Ready, within: 100ms}
