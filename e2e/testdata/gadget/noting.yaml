apiVersion: seatrial.dev/v1
kind: Setup
description: A controller notes how many gadgets it found when it started, which a crash changes.
crds: [crd.yaml]
controllers:
  loop:
    command:
      - sh
      - -c
      - |
        found=$(kubectl get gadgets -o name | wc -l)
        until kubectl get gadget/g; do sleep 0.3; done
        kubectl create configmap g-started
        kubectl patch configmap g-started -p "{\"data\": {\"startedWith\": \"$found\"}}"
        exec sleep 300
steps:
  - sleep: 1s
  - apply: {apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}}
  - expect: configmap/g-started
    cel: has(self.data)
