apiVersion: seatrial.dev/v1
kind: Scenario
description: A store whose disk fails refuses a value, unless it ignores errors.
extends: ../store.yaml
vars:
  careless: echo new > next; sync next; mv next value; sync .; true
steps:
  - disk-error: pod/store
  - run: |
      answer=$(kubectl exec store -- sh -c '${{ vars.defective ? vars.careless : vars.careful }}' && echo saved || echo refused)
      kubectl create configmap answer --from-literal=answer=$answer
  - heal: all
  - run: ${{ vars.judge }}
