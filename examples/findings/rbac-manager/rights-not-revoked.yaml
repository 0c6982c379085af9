apiVersion: seatrial.dev/v1
kind: Scenario
description: If the deletion of a RoleBinding fails once, the user keeps its rights.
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
  - {inject: error, when: {verb: delete, resource: rolebindings}}
  - patch: rbacdefinition/team
    merge:
      rbacBindings:
        - name: ann
          subjects: [{kind: User, name: ann}]
          roleBindings: [{namespace: "${{ ns }}", clusterRole: view}]
  - absent: rolebinding/team-ann-edit
    within: 10s
