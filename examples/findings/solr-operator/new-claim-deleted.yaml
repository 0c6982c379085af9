apiVersion: seatrial.dev/v1
kind: Scenario
description: On an old view, the finalizer of a deleted SolrCloud deletes the claim of its namesake.
extends: setup.yaml
steps:
  - apply: &cloud
      apiVersion: solr.apache.org/v1beta1
      kind: SolrCloud
      metadata: {name: search}
      spec:
        replicas: 1
        zookeeperRef: {connectionInfo: {internalConnectionString: "zookeeper:2181"}}
        solrSecurity: {authenticationType: Basic}
        dataStorage:
          persistent:
            reclaimPolicy: Delete
            pvcTemplate: {spec: {resources: {requests: {storage: 1Gi}}}}
  - &ready
    expect: solrcloud/search
    match: {status: {readyReplicas: 1}}
  - mark: first
  - delete: solrcloud/search
  - absent: pvc/data-search-solrcloud-0
  - settle: 1s
  - apply: *cloud
  - *ready
  - {inject: rewind, to: first, beforeDeleting: pvc/data-search-solrcloud-0, for: 8s}
  - expect: pvc/data-search-solrcloud-0
    match: {metadata: {deletionTimestamp: null}}
    for: 10s
