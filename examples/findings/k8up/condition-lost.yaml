apiVersion: seatrial.dev/v1
kind: Scenario
description: A condition whose write meets a conflict is never written.
extends: setup.yaml
steps:
  - {inject: delay, when: {verb: update, resource: backups/status, nth: 4}, by: 10m, name: held}
  - apply:
      apiVersion: k8up.io/v1
      kind: Backup
      metadata: {name: nightly}
      spec:
        backend:
          repoPasswordSecretRef: {name: repository, key: password}
          local: {mountPath: /backups}
  - await: held
  - patch: backup/nightly
    merge: {metadata: {annotations: {touched: "yes"}}}
  - heal: held
  - expect: backup/nightly
    condition: Completed
  - expect: backup/nightly
    condition: Scrubbed
    within: 40s
