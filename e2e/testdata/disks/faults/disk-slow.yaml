apiVersion: seatrial.dev/v1
kind: Scenario
description: A slow disk only takes longer, unless the store takes a timeout for a failure.
extends: ../store.yaml
vars:
  careless: echo new > next && sync next && mv next value && timeout 0.05 sync .
steps:
  - {disk-slow: pod/store, by: 200ms}
  - run: |
      answer=$(kubectl exec store -- sh -c '${{ vars.defective ? vars.careless : vars.careful }}' && echo saved || echo refused)
      kubectl create configmap answer --from-literal=answer=$answer
  - heal: all
  - run: ${{ vars.judge }}
