apiVersion: seatrial.dev/v1
kind: Scenario
extends: authority.yaml
before:
  - {apiVersion: v1, kind: Secret, metadata: {name: store}, stringData: {password: changeit}}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: rsa}
    spec:
      secretName: rsa
      issuerRef: {name: ca, kind: Issuer}
      commonName: db
      subject: {organizations: ["Example, Inc.", Other]}
      dnsNames: [db.example, "*.db.example"]
      ipAddresses: [10.1.2.3]
      uris: ["spiffe://example/db"]
      usages: [digital signature, server auth]
      duration: 24h
      additionalOutputFormats: [{type: DER}, {type: CombinedPEM}]
      keystores:
        pkcs12: {create: true, passwordSecretRef: {name: store, key: password}}
        jks: {create: true, alias: db, passwordSecretRef: {name: store, key: password}}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: ecdsa}
    spec: {secretName: ecdsa, dnsNames: [db.example], privateKey: {algorithm: ECDSA, size: 384, encoding: PKCS8}, issuerRef: {name: root}}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: ed25519}
    spec: {secretName: ed25519, dnsNames: [db.example], privateKey: {algorithm: Ed25519}, issuerRef: {name: self}}
steps:
  - {expect: certificate, condition: Ready, count: 5, match: {status: {revision: 1}}, within: 1ms}
  - {expect: issuer, condition: Ready, count: 3, within: 1ms}
  - expect: certificate/rsa
    cel: timestamp(self.status.notAfter) - timestamp(self.status.renewalTime) == duration("8h") && size(self.status.conditions) == 1
  - expect: secret/rsa
    match:
      type: kubernetes.io/tls
      metadata:
        labels: {controller.cert-manager.io/fao: "true"}
        annotations:
          cert-manager.io/certificate-name: rsa
          cert-manager.io/issuer-name: ca
          cert-manager.io/issuer-kind: Issuer
          cert-manager.io/issuer-group: ""
          cert-manager.io/common-name: db
          cert-manager.io/alt-names: db.example,*.db.example
          cert-manager.io/ip-sans: 10.1.2.3
          cert-manager.io/uri-sans: spiffe://example/db
          cert-manager.io/subject-organizations: Other,"Example, Inc."
