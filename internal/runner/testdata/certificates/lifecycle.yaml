apiVersion: seatrial.dev/v1
kind: Scenario
name: a-certificate-follows-its-spec-and-its-secret
extends: authority.yaml
steps:
  - apply:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      metadata: {name: web}
      spec: {secretName: web, dnsNames: [a], privateKey: {algorithm: ECDSA}, issuerRef: {name: ca}, secretTemplate: {labels: {tier: one}}}
  - {expect: certificate/web, condition: Ready, match: {status: {revision: 1}}}
  - {expect: secret/web, match: {metadata: {labels: {tier: one}}}, as: first}

  - {patch: secret/web, merge: {metadata: {labels: {others: kept}}}}
  - {patch: certificate/web, merge: {spec: {secretTemplate: {labels: {tier: null, team: db}}}}}
  - {expect: secret/web, match: {metadata: {labels: {team: db, others: kept}}}, cel: "!has(self.metadata.labels.tier) && self.data == first.data"}
  - {patch: secret/web, merge: {metadata: {labels: {team: null}}}}
  - {expect: secret/web, match: {metadata: {labels: {team: db}}}}

  - {patch: certificate/web, merge: {spec: {dnsNames: [a, b]}}}
  - {expect: certificate/web, condition: Ready, match: {status: {revision: 2}}}
  - {expect: secret/web, cel: "self.metadata.annotations['cert-manager.io/alt-names'] == 'a,b' && self.data['tls.key'] != first.data['tls.key']", as: second}
  - {patch: certificate/web, merge: {spec: {usages: [client auth], privateKey: {rotationPolicy: Never}}}}
  - {expect: certificate/web, condition: Ready, match: {status: {revision: 3}}}
  - {expect: secret/web, cel: "self.data['tls.key'] == second.data['tls.key'] && self.data['tls.crt'] != second.data['tls.crt']"}

  - delete: secret/web
  - {expect: certificate/web, condition: Ready, match: {status: {revision: 4}}}
  - {patch: secret/web, merge: {stringData: {tls.crt: torn}}}
  - {expect: certificate/web, condition: Ready, match: {status: {revision: 5}}}
  - {patch: certificate/web, merge: {spec: {issuerRef: {name: root}}}}
  - {expect: certificate/web, condition: Ready, match: {status: {revision: 6}}}

  - {patch: certificate/web, merge: {spec: {duration: 1h, renewBefore: 59m59s}}}
  - {expect: certificate/web, condition: Ready, cel: "self.status.revision >= 8"}
  - delete: certificate/web
  - settle: 50ms
  - expect: secret/web
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: settle-waits-for-a-slow-key
extends: authority.yaml
steps:
  - apply: {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: slow}, spec: {secretName: slow, commonName: slow, privateKey: {size: 3072}, issuerRef: {name: ca}}}
  - {expect: certificate/slow, cel: has(self.status)}
  - {settle: 50ms, within: 30s}
  - {expect: certificate/slow, condition: Ready, within: 1ms}
