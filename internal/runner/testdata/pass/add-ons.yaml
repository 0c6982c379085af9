apiVersion: seatrial.dev/v1
kind: Scenario
name: authorities-are-injected-and-known-kinds-are-served
knownCRDs: [monitoring.coreos.com, gateway.networking.k8s.io]
steps:
  - apply:
      - {apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: m}, spec: {endpoints: [{port: metrics}]}}
      - {apiVersion: gateway.networking.k8s.io/v1beta1, kind: GatewayClass, metadata: {name: g}, spec: {controllerName: example.com/g}}
  - {expect: smon/m, match: {spec: {endpoints: [{port: metrics}]}}}
  - expect: gatewayclass/g

  - apply:
      - {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: self}, spec: {selfSigned: {}}}
      - {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: ca}, spec: {ca: {secretName: root}}}
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: root, namespace: cert-manager}
        spec:
          {secretName: root, commonName: root, isCA: true, privateKey: {algorithm: ECDSA}, issuerRef: {name: self, kind: ClusterIssuer},
           secretTemplate: {annotations: {cert-manager.io/allow-direct-injection: "true"}}}
      - apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: web}
        spec: {secretName: web, dnsNames: [web], privateKey: {algorithm: ECDSA}, issuerRef: {name: ca, kind: ClusterIssuer}}
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: by-certificate, annotations: {cert-manager.io/inject-ca-from: "${{ ns }}/web"}}
        webhooks: &webhooks
          - {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: web, namespace: default}}}
          - {name: b.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: web, namespace: default}}}
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingWebhookConfiguration
        metadata: {name: not-allowed, annotations: {cert-manager.io/inject-ca-from-secret: "${{ ns }}/web"}}
        webhooks: *webhooks
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingWebhookConfiguration
        metadata: {name: by-api-server, annotations: {cert-manager.io/inject-apiserver-ca: "true"}}
        webhooks: *webhooks
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: probes.zzz.example.com, annotations: {cert-manager.io/inject-ca-from-secret: cert-manager/root}}
        spec:
          group: zzz.example.com
          scope: Namespaced
          names: {kind: Probe, plural: probes}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
          conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: web, namespace: default}}}}
  - {expect: secret/root, namespace: cert-manager, as: root}
  - {expect: validatingwebhookconfiguration/by-certificate, cel: "self.webhooks.all(w, w.clientConfig.caBundle == root.data['ca.crt'])"}
  - {expect: crd/probes.zzz.example.com, cel: "self.spec.conversion.webhook.clientConfig.caBundle == root.data['ca.crt']"}
  - {expect: mutatingwebhookconfiguration/by-api-server, cel: "self.webhooks.all(w, has(w.clientConfig.caBundle))"}
  - {expect: mutatingwebhookconfiguration/not-allowed, cel: "!has(self.webhooks[0].clientConfig.caBundle)"}

  # Of two kinds with one name, the scenario's own is meant.
  - apply: {apiVersion: zzz.example.com/v1, kind: Probe, metadata: {name: own}}
  - expect: probe/own

  - apply:
      apiVersion: apiregistration.k8s.io/v1
      kind: APIService
      metadata: {name: v1.aggregated.example.com, annotations: {cert-manager.io/inject-ca-from: cert-manager/root}}
      spec: {group: aggregated.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: web, namespace: default}}
  - {expect: apiservice/v1.aggregated.example.com, cel: "self.spec.caBundle == root.data['ca.crt']"}
  - {delete: secret/root, namespace: cert-manager}
  - {expect: apiservice/v1.aggregated.example.com, cel: "size(self.spec.caBundle) > size(root.data['ca.crt']) * 3 / 2"}
