apiVersion: seatrial.dev/v1
kind: Scenario
description: A full disk leaves the old value, unless the store writes over it.
extends: ../store.yaml
vars:
  careless: echo new > value && sync value
steps:
  - disk-full: pod/store
  - run: |
      answer=$(kubectl exec store -- sh -c '${{ vars.defective ? vars.careless : vars.careful }}' && echo saved || echo refused)
      kubectl create configmap answer --from-literal=answer=$answer
  - heal: all
  - run: ${{ vars.judge }}
