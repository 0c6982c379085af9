# Found by exploring scenarios/examples/lifecycle.yaml, to whose lines this refers:
#
# line 6: apply widget/a
#   operator: update widgets a
# > operator: create secrets a-key-x2zb9: done, but the reply is lost
#   operator: create secrets a-key-pqxss
#   operator: update widgets/status a (3 times)
#   operator: create configmaps a-config
#   operator: create configmaps a-data
#   operator: create statefulsets a
# compared with the runs without a fault:
#   secret/a-key-*: want 1, got 2
apiVersion: seatrial.dev/v1
kind: Scenario
name: lifecycle lose-reply create secrets a-key-*
description: 'lose-reply on create secrets a-key-*, at apply widget/a (line 6): secret/a-key-*: want 1, got 2'
vars:
  bug: blind-create
timeout: 5m10s
crds:
  - ../../../../../examples/widget-operator/config/crd/bases
controllers:
  operator:
    go: ../../../../../examples/widget-operator/cmd
    args:
      - --bug=${{ vars.bug }}
    rbac:
      - ../../../../../examples/widget-operator/config/rbac
    dir: ../../scenarios/examples
steps:
  - inject: lose-reply
    when:
      verb: create
      resource: secrets
    mayNotFire: true
  - apply: ../../scenarios/examples/widget.yaml
  - expect: widget/a
    condition: Ready
    within: 6s
  - settle: 2s
  - expect: secret
    count: 1
    within: 5s
  - delete: configmap/a-config
    within: 6s
  - expect: configmap/a-config
    within: 6s
  - settle: 500ms
  - delete: widget/a
    within: 6s
  - absent: statefulset/a
    within: 6s
  - settle: 500ms
  - apply: ../../scenarios/examples/widget.yaml
  - expect: widget/a
    condition: Ready
    within: 6s
