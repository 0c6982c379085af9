apiVersion: seatrial.dev/v1
kind: Scenario
description: A policy must name the pod's port, and not the Service's.
extends: web.yaml
network: namespaces
pods: [{image: client, command: [sleep, "600"]}]
steps:
  - apply:
      - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {podSelector: {}, policyTypes: [Ingress, Egress]}}
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: {name: web}
        spec:
          podSelector: {matchLabels: {app: web}}
          ingress: [{from: [{podSelector: {matchLabels: {role: client}}}], ports: [{port: "${{ vars.defect ? 80 : 8080 }}"}]}]
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: {name: client}
        spec:
          podSelector: {matchLabels: {app: client}}
          egress:
            - {to: [{podSelector: {}}], ports: [{port: http}]}
            - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}, podSelector: {matchLabels: {k8s-app: kube-dns}}}]
              ports: [{port: 53, protocol: UDP}]
            - ports: [{port: 6443}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: client, labels: {app: client, role: client}}
        spec: {containers: [{name: main, image: client}]}
  - {expect: pod, condition: Ready, count: 2}
  - {run: "curl -sS --noproxy '*' http://web", stdout: hello}
  - run: kubectl exec client -- curl -sSk --noproxy '*' https://kubernetes.default/version
  - {run: "kubectl exec client -- curl -sS --noproxy '*' --connect-timeout ${{ vars.defect ? 1 : 20 }} http://web", stdout: hello}
  - {patch: pod/client, merge: {metadata: {labels: {role: none}}}}
  - {run: "kubectl exec client -- curl -sS --noproxy '*' --connect-timeout 0.3 http://web", exitCode: 28}
