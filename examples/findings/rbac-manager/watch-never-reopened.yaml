apiVersion: seatrial.dev/v1
kind: Scenario
description: Once its watch of RoleBindings has ended, the operator restores none that is deleted.
extends: setup.yaml
steps:
  - apply:
      apiVersion: rbacmanager.reactiveops.io/v1beta1
      kind: RBACDefinition
      metadata: {name: team}
      rbacBindings:
        - name: ann
          subjects: [{kind: User, name: ann}]
          roleBindings: [{namespace: "${{ ns }}", clusterRole: edit}]
  - expect: rolebinding/team-ann-edit
  - settle: 500ms
  - {inject: skip, resource: rolebindings, for: 1s}
  - delete: rolebinding/team-ann-edit
  - expect: rolebinding/team-ann-edit
    within: 10s
