apiVersion: seatrial.dev/v1
kind: Scenario
description: The primary's node is lost for good and marked out of service. Its member starts elsewhere, on the same volume.
extends: ../setup/healthy.yaml
tags: [slow]
timeout: 5m
vars: {errantPolicy: Reclone}
steps:
  - traffic: service/db-primary
    maxOutage: 15s
  - {lose: pod/db-0, as: old}
  - expect: node/${{ old.spec.nodeName }}
    condition: Ready=Unknown
  - run: kubectl taint node ${{ old.spec.nodeName }} node.kubernetes.io/out-of-service=nodeshutdown:NoExecute
  - expect: pod/db-0
    cel: self.spec.?nodeName.orValue('') != old.spec.nodeName
    condition: Ready
    within: 1m
  - {expect: mysqlcluster/db, condition: Healthy, changed: true, for: 2s, within: 2m}
