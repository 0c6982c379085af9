apiVersion: seatrial.dev/v1
kind: Scenario
description: A SolrCloud is created, grown, shrunk, deleted and created again.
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
        scaling: {vacatePodsOnScaleDown: false, populatePodsOnScaleUp: false}
        updateStrategy: {method: StatefulSet}
        dataStorage:
          persistent:
            reclaimPolicy: Delete
            pvcTemplate: {spec: {resources: {requests: {storage: 1Gi}}}}
  - &one
    expect: solrcloud/search
    match: {status: {replicas: 1, readyReplicas: 1}}
  - patch: solrcloud/search
    merge: {spec: {replicas: 2}}
  - expect: solrcloud/search
    match: {status: {readyReplicas: 2}}
  - patch: solrcloud/search
    merge: {spec: {replicas: 1}}
  - *one
  - delete: solrcloud/search
  - absent: pod/search-solrcloud-0
  - apply: *cloud
  - *one
