apiVersion: seatrial.dev/v1
kind: Scenario
description: A value that was saved outlasts a power cut, unless the store forgets to sync the directory.
extends: ../store.yaml
vars:
  careless: echo new > next && sync next && mv next value
steps:
  - run: |
      answer=$(kubectl exec store -- sh -c '${{ vars.defective ? vars.careless : vars.careful }}' && echo saved || echo refused)
      kubectl create configmap answer --from-literal=answer=$answer
  - power-cut: pod/store
  - {expect: pod/store, condition: Ready, cel: "self.status.containerStatuses[0].restartCount == 1"}
  - run: ${{ vars.judge }}
