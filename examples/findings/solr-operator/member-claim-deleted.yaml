apiVersion: seatrial.dev/v1
kind: Scenario
description: On a view from before a SolrCloud grew, the operator shrinks it and deletes the new member's claim.
extends: setup.yaml
steps:
  - apply:
      apiVersion: solr.apache.org/v1beta1
      kind: SolrCloud
      metadata: {name: search}
      spec:
        replicas: 1
        zookeeperRef: {connectionInfo: {internalConnectionString: "zookeeper:2181"}}
        scaling: {vacatePodsOnScaleDown: false, populatePodsOnScaleUp: false}
        updateStrategy: {method: StatefulSet}
        dataStorage:
          persistent:
            reclaimPolicy: Delete
            pvcTemplate: {spec: {resources: {requests: {storage: 1Gi}}}}
  - expect: solrcloud/search
    match: {status: {readyReplicas: 1}}
  - settle: 1s
  - mark: small
  - patch: solrcloud/search
    merge: {spec: {replicas: 2}}
  - expect: solrcloud/search
    match: {status: {readyReplicas: 2}}
  - settle: 1s
  - {inject: rewind, when: {resource: solrclouds}, to: small, for: 10s}
  - expect: pvc/data-search-solrcloud-1
    match: {metadata: {deletionTimestamp: null}}
    for: 10s
