apiVersion: seatrial.dev/v1
kind: Setup
description: An Issuer named ca, whose certificate is signed by a root that signs itself.
before:
  - {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca}, spec: {ca: {secretName: intermediate}}}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: intermediate}
    spec: {secretName: intermediate, commonName: intermediate, isCA: true, privateKey: {algorithm: ECDSA}, issuerRef: {name: root}}
  - {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: root}, spec: {ca: {secretName: root}}}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: root}
    spec: {secretName: root, commonName: root, isCA: true, privateKey: {algorithm: ECDSA}, issuerRef: {name: self}}
  - {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: self}, spec: {selfSigned: {}}}
