apiVersion: seatrial.dev/v1
kind: Scenario
description: A power cut leaves each file as of its last sync, and the names as of the last sync of anything. A kill loses nothing.
extends: ../container.yaml
steps:
  - run: |
      kubectl exec -i store -- sh -ex <<'END'
      mkdir -p tree/leaf empty
      for file in appended overwritten truncated removed replaced renamed tree/leaf/file; do echo old > $file; sync $file; done
      echo new > unsynced
      echo new > /memory/file && sync /memory/file
      echo new | dd of=written-through oflag=dsync
      echo new >> appended
      echo new | dd of=overwritten conv=notrunc
      : > truncated
      rm -r removed tree empty
      mv renamed replaced
      mkdir made && echo new > made/file && ln -s made link
      END
  - kill: pod/store
  - {expect: pod/store, condition: Ready, cel: "self.status.containerStatuses[0].restartCount == 1"}
  - run: kubectl exec store -- sh -exc 'test "$(cat link/file unsynced /memory/file | xargs)" = "new new new"; test ! -e tree'
  - power-cut: pod/store
  - {expect: pod/store, condition: Ready, cel: "self.status.containerStatuses[0].restartCount == 2"}
  - run: |
      kubectl exec -i store -- sh -ex <<'END'
      test "$(ls | xargs)" = "appended empty overwritten removed renamed replaced tree truncated unsynced written-through"
      test "$(cat appended overwritten truncated removed replaced renamed tree/leaf/file | xargs)" = "old old old old old old old"
      test "$(cat written-through)" = new
      test ! -s unsynced
      test ! -e /memory/file
      test "$(stat -c %u:%g:%a tree/leaf)" = "$(mkdir fresh && stat -c %u:%g:%a fresh)"
      END
