apiVersion: seatrial.dev/v1
kind: Scenario
name: a-cluster-of-its-own-outlives-its-api-server
extends: ../copier.yaml
before: [../gizmos.yaml]
steps:
  - apply: {apiVersion: example.com/v1, kind: Gizmo, metadata: {name: g}}
  - apply:
      - {apiVersion: v1, kind: Namespace, metadata: {name: other}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: far, namespace: other}}
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: gadgets.example.com}
        spec:
          group: example.com
          scope: Cluster
          names: {kind: Gadget, plural: gadgets}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
      - {apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}}
  - {expect: cm/far, namespace: other}
  - {expect: gadget, count: 1}
  - kill: apiserver
  - apply: ../source.yaml
  - expect: secret/a
  - {delete: namespace/other}
  - {absent: cm/far, namespace: other}
