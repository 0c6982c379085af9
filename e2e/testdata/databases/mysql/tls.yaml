apiVersion: seatrial.dev/v1
kind: Scenario
name: mysql-tls
description: An account that may make no user and must show a certificate writes to its own database.
extends: ../certificates.yaml
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: db, labels: {app: db}}
        spec:
          containers:
            - name: mysql
              image: mysql:8.4
              args: [--ssl-ca=/tls/ca.crt, --ssl-cert=/tls/tls.crt, --ssl-key=/tls/tls.key]
              env: [{name: MYSQL_ROOT_PASSWORD, value: secret}]
              volumeMounts: [{name: tls, mountPath: /tls}]
          volumes: [{name: tls, secret: {secretName: server}}]
      - {apiVersion: v1, kind: Service, metadata: {name: primary}, spec: {selector: {app: db}, ports: [{port: 3306}]}}
  - sql: pod/db
    query: CREATE DATABASE shop; CREATE USER app IDENTIFIED BY 'open-sesame' REQUIRE X509; GRANT ALL ON shop.* TO app
    within: 2m
  - traffic: service/primary
    login: {secret: app, userKey: username, key: password, database: shop}
    tls: {caSecret: server, serverName: primary, clientSecret: client}
    linearizable: true
