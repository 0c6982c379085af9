apiVersion: seatrial.dev/v1
kind: Scenario
description: A SolrCloud that is deleted before it has its finalizer leaves its claim behind, in spite of its reclaimPolicy.
extends: setup.yaml
steps:
  - {inject: delay, when: {verb: create, resource: secrets, name: search-solrcloud-security-bootstrap}, by: 10m, name: held}
  - apply:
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
  - await: held
  - delete: solrcloud/search
  - heal: held
  - settle: 5s
  - absent: pvc/data-search-solrcloud-0
    within: 10s
