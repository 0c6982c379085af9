apiVersion: seatrial.dev/v1
kind: Setup
description: >
  A store of one value, which is "old". A scenario has it save "new" under a fault. If it then says
  that it has, it must have that value, and otherwise the old one. With `defective`, it saves carelessly.
extends: pod.yaml
vars:
  defective: false
  careful: echo new > next && sync next && mv next value && sync .
  judge: |
    answer=$(kubectl get configmap/answer -o jsonpath='{.data.answer}') value=$(kubectl exec store -- cat value)
    case $answer/$value in saved/new | refused/old) ;; *) echo "the store has $answer the value, and holds '$value'"; exit 1 ;; esac
pods:
  - {image: store.invalid/store, runtime: process}
steps:
  - run: kubectl exec store -- sh -c 'echo old > value && sync value'
