apiVersion: seatrial.dev/v1
kind: Setup
description: A primary and an asynchronous standby, with no operator. The user app owns a database, and may do nothing else.
extends: ../certificates.yaml
vars: {port: 5432}
images:
  example.invalid/postgres: {host: [postgres, initdb, pg_basebackup, pg_isready]}
pods:
  - {image: example.invalid/*, runtime: container}
steps:
  - apply: servers.yaml
  - {expect: pod, condition: Ready, count: 2, within: 2m}
  - {sql: pod/db-0, query: "CREATE USER app PASSWORD 'open-sesame'; CREATE USER signed IN ROLE app"}
  - {sql: pod/db-0, query: CREATE DATABASE app OWNER app}
  - sql: pod/db-1
    query: SELECT count(*) AS n FROM pg_database WHERE datname = 'app'
    cel: rows[0].n == 1
