apiVersion: seatrial.dev/v1
kind: Scenario
description: After a crash between its two Secrets, a SolrCloud starts without the security.json that turns authentication on.
extends: setup.yaml
steps:
  - {inject: crash-after, when: {verb: create, resource: secrets, name: search-solrcloud-basic-auth}}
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
  - expect: solrcloud/search
    match: {status: {readyReplicas: 1}}
  - expect: secret/search-solrcloud-security-bootstrap
    within: 10s
