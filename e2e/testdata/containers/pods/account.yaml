apiVersion: seatrial.dev/v1
kind: Scenario
description: A pod reaches the API by address and by name, with the rights of its service account.
extends: ../box.yaml
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {colour: red}}
      - {apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: reader}
        rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: reader}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
        subjects: [{kind: ServiceAccount, name: reader, namespace: "${{ ns }}"}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec:
        serviceAccountName: reader
        securityContext: {runAsUser: 1000}
        containers: [{name: main, image: box.invalid/box, command: [box, stay]}]
  - {expect: pod/p, condition: Ready}
  - run: kubectl exec p -- box api 'https://$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT/api/v1/namespaces/${{ ns }}/configmaps/config'
    stdout: ^200 .*"colour":"red"
  - run: kubectl exec p -- box api https://kubernetes.default.svc/api/v1/namespaces/${{ ns }}/configmaps/config
    stdout: ^200 .*"colour":"red"
  - run: kubectl exec p -- box api https://kubernetes.default.svc/api/v1/namespaces/${{ ns }}/secrets
    stdout: ^403 .*system:serviceaccount:${{ ns }}:reader
