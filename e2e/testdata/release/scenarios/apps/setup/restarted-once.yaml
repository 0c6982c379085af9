apiVersion: seatrial.dev/v1
kind: Setup
description: Starts the chain, binds its pods as `before`, and lets no later pod end.
extends: [ordered.yaml, running-chain.yaml]
never:
  - expect: pod
    cel: has(self.metadata.deletionTimestamp) && !before.exists(pod, pod.metadata.uid == self.metadata.uid)
steps:
  - expect: pod
    count: 4
    asList: before
