apiVersion: seatrial.dev/v1
kind: Scenario
description: A StatefulSet starts its pods in order, and replaces one that is deleted.
matrix:
  size: [2, 3]
pods:
  - image: nginx:*
    readyAfter: 20ms
always:
  - check: objects('pod', 'app=web').size() <= vars.size
steps:
  - apply: web.yaml
  - order:
      - expect: pod/web-0
        condition: Ready
      - expect: pod/web-1
  - expect: sts/web
    match:
      status:
        readyReplicas: ${{ vars.size }}
  - delete: pod/web-0
    as: old
  - expect: pod/${{ old.metadata.name }}
    cel: self.metadata.uid != old.metadata.uid
    condition: Ready
    within: 10s
