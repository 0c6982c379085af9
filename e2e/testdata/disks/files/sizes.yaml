apiVersion: seatrial.dev/v1
kind: Scenario
description: A volume holds no more than its size, gets back the room of what is removed, and can be expanded while it is in use.
extends: ../container.yaml
volumes: {sized: true}
steps:
  - run: |
      kubectl exec -i store -- sh -ex <<'END'
      test "$(df -k --output=size /data /small | xargs)" = "1K-blocks 4096 1024"
      dd if=/dev/zero of=/small/file bs=64k count=17 2>&1 | grep 'No space left'
      dd if=/dev/zero of=first bs=64k count=48
      dd if=/dev/zero of=second bs=64k count=48 2>&1 | grep 'No space left'
      test "$(df -k --output=avail /data | xargs)" = "Avail 0"
      rm first second
      dd if=/dev/zero of=first bs=64k count=48
      END
  - patch: persistentvolumeclaim/data
    merge: {spec: {resources: {requests: {storage: 8Mi}}}}
  - {expect: persistentvolumeclaim/data, match: {status: {capacity: {storage: 8Mi}}}}
  - run: kubectl exec store -- sh -exc 'dd if=/dev/zero of=second bs=64k count=48; test "$(df -k --output=avail /data | xargs)" = "Avail 2048"'
