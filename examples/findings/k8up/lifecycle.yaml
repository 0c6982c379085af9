apiVersion: seatrial.dev/v1
kind: Scenario
description: A Backup is taken, deleted and taken again.
extends: setup.yaml
steps:
  - apply: &backup
      apiVersion: k8up.io/v1
      kind: Backup
      metadata: {name: nightly}
      spec:
        backend:
          repoPasswordSecretRef: {name: repository, key: password}
          local: {mountPath: /backups}
  - &completed
    expect: backup/nightly
    condition: Completed
  - delete: backup/nightly
  - absent: job
  - apply: *backup
  - *completed
