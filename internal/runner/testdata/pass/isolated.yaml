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
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, image: app}]}}
  - {expect: pod/p, condition: Ready, as: p}
  - {lose: pod/p, for: 1ms}
  - {reboot: node, pick: 1, down: true}
  - {expect: pod/p, condition: Ready=False, for: 1ms}
  - start: node/${{ p.spec.nodeName }}
  - {expect: pod/p, condition: Ready, cel: "self.status.containerStatuses[0].restartCount == 1"}
  - {drain: pod/p, name: maintenance}
  - {absent: pod/p, within: 1ms, for: 1ms}
  - heal: maintenance
  - {expect: "node/${{ p.spec.nodeName }}", cel: "!has(self.spec.unschedulable) && !has(self.spec.taints)"}
  - kill: apiserver
  - apply: ../source.yaml
  - expect: secret/a
  - {delete: namespace/other}
  - {absent: cm/far, namespace: other}
