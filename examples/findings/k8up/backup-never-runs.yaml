apiVersion: seatrial.dev/v1
kind: Scenario
description: A Backup takes the Job of its deleted namesake for its own, and waits for it when it has gone.
extends: setup.yaml
steps:
  - {inject: delay, when: {verb: update, resource: backups/status}, by: 10m, name: held}
  - apply: &backup
      apiVersion: k8up.io/v1
      kind: Backup
      metadata: {name: nightly}
      spec:
        backend:
          repoPasswordSecretRef: {name: repository, key: password}
          local: {mountPath: /backups}
  - await: held
  - delete: backup/nightly
  - apply: *backup
  - heal: held
  - expect: backup/nightly
    condition: Completed
    within: 40s
