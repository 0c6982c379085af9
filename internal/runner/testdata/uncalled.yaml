apiVersion: seatrial.dev/v1
kind: Scenario
extends: copier.yaml
before:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: secrets}
    webhooks:
      - name: secrets.example.com
        admissionReviewVersions: [v1]
        sideEffects: None
        clientConfig: {service: {namespace: default, name: absent}}
        rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}]
steps:
  - apply: source.yaml
  - {expect: secret/a, within: 1s}
