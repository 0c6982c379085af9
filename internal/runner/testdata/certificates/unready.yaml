apiVersion: seatrial.dev/v1
kind: Scenario
extends: authority.yaml
before:
  - {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: public}, spec: {acme: {server: "https://acme.invalid"}}}
  - {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: keyless}, spec: {ca: {secretName: missing}}}
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: acme}, spec: {secretName: a, commonName: a, issuerRef: {name: public}}}
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: keyless}, spec: {secretName: b, commonName: a, issuerRef: {name: keyless}}}
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: orphan}, spec: {secretName: c, commonName: a, issuerRef: {name: ca, kind: ClusterIssuer}}}
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: external}, spec: {secretName: d, commonName: a, issuerRef: {name: pca, kind: PCA, group: example.com}}}
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: nameless}, spec: {secretName: e, issuerRef: {name: ca}}}
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: mistyped}, spec: {secretName: f, commonName: a, duration: 90d, issuerRef: {name: ca}}}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: passwordless}
    spec: {secretName: g, commonName: a, privateKey: {algorithm: ECDSA}, issuerRef: {name: ca}, keystores: {jks: {create: true, passwordSecretRef: {name: store, key: password}}}}
steps:
  - apply: {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: rival}, spec: {secretName: root, commonName: a, issuerRef: {name: self}}}
  - {expect: certificate/rival, condition: Ready=False}
  - {expect: certificate/acme, condition: Ready, within: 1ms}
