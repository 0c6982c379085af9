apiVersion: seatrial.dev/v1
kind: Scenario
description: An RBACDefinition is created, changed and deleted, and a binding of its is deleted on the way.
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
  - patch: rbacdefinition/team
    merge:
      rbacBindings:
        - name: ann
          subjects: [{kind: User, name: ann}]
          roleBindings: [{namespace: "${{ ns }}", clusterRole: view}]
  - expect: rolebinding/team-ann-view
  - delete: rolebinding/team-ann-view
  - expect: rolebinding/team-ann-view
  - delete: rbacdefinition/team
  - absent: rolebinding/team-ann-view
