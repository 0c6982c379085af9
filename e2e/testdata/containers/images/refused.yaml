apiVersion: seatrial.dev/v1
kind: Scenario
description: An image that is missing or damaged is ErrImagePull, and then ImagePullBackOff.
extends: ../box.yaml
vars: {registry: "127.0.0.1:1"}
images:
  box.invalid/damaged: {archive: ../damaged.tar}
pods: [{runtime: container}]
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: missing}
      spec:
        containers: [{name: main, image: "${{ vars.registry }}/absent:1"}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: damaged}
      spec:
        containers: [{name: main, image: box.invalid/damaged}]
  - expect: pod/missing
    cel: self.status.containerStatuses.all(c, c.state.waiting.reason == 'ErrImagePull' && c.state.waiting.message.contains('not to be had'))
  - expect: pod/damaged
    cel: self.status.containerStatuses.all(c, c.state.waiting.reason == 'ErrImagePull' && c.state.waiting.message.contains('damaged.tar'))
  - {expect: pod/missing, match: {status: {containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]}}}
