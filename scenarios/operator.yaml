apiVersion: seatrial.dev/v1
kind: Setup
description: Starts the bundled operator with the rights that it has in production, and shorter timers.
network: auto
crds: [../controllers/config/crd]
vars:
  # The seeded defects put another build here.
  operatorProgram: seatrial-operator
controllers:
  operator:
    # A scenario changes a flag with `args`, which come after these.
    command:
      - ${{ vars.operatorProgram }}
      - --http-address=127.0.0.1:${{ port('http') }}
      - --lease-duration=5s
      - --lease-renew-deadline=4s
      - --lease-retry-period=500ms
      - --apps-undo-timeout=20s
    metrics: 127.0.0.1:${{ port('http') }}
    rbac: [../controllers/config/rbac/role.yaml]
explore:
  # A StatefulSet keeps the size that it was made with. The operator grows the claims themselves.
  masks: ["StatefulSet:spec.volumeClaimTemplates*.storage"]
