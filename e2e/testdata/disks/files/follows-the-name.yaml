apiVersion: seatrial.dev/v1
kind: Scenario
description: A fault holds for the pod that takes another's place, and a process that waits for a slow disk can be killed.
extends: ../container.yaml
steps:
  - {disk-slow: pod/store, by: 1h, name: slow}
  - run: kubectl exec store -- sh -c '(echo new > file) > /dev/null 2>&1 & until test -e file; do sleep 0.01; done'
  - disk-full: pod/store
  - kill: pod/store
  - heal: slow
  - run: kubectl get pod/store -o json | kubectl replace --force --grace-period=0 -f -
  - {expect: pod/store, condition: Ready, cel: "self.status.containerStatuses[0].restartCount == 0"}
  - run: kubectl exec store -- sh -exc 'test ! -s file; dd if=/dev/zero of=file count=1 2>&1 | grep "No space left"; test "$(df --output=avail . | xargs)" = "Avail 0"'
