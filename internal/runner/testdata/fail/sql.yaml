apiVersion: seatrial.dev/v1
kind: Scenario
name: other-rows
steps:
  - apply: ../mysql.yaml
  - {expect: pod/db, condition: Ready, within: 1m}
  - {sql: pod/db, query: SELECT 1 AS n, cel: "rows[0].n == 2", within: 1s}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: no-such-column
steps:
  - apply: ../mysql.yaml
  - {expect: pod/db, condition: Ready, within: 1m}
  - {sql: pod/db, query: SELECT 1 AS n, cel: "rows[0].m == 1", within: 1s}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: refused
steps:
  - apply: ../mysql.yaml
  - {expect: pod/db, condition: Ready, within: 1m}
  - {sql: pod/db, query: DROP TABLE d.missing}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: refused-in-the-background
steps:
  - apply: ../mysql.yaml
  - {expect: pod/db, condition: Ready, within: 1m}
  - {sql: pod/db, query: DROP TABLE d.missing, background: true}
  - sleep: 1m
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: not-mysql
steps:
  - apply: ../pod.yaml
  - {expect: pod/p, condition: Ready}
  - {sql: pod/p, query: SELECT 1}
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: a-partition-that-nothing-meets
steps:
  - apply: ../pod.yaml
  - {expect: pod/p, condition: Ready}
  - partition: pod/p
---
apiVersion: seatrial.dev/v1
kind: Scenario
name: no-traffic-to-stop
steps:
  - apply: ../pod.yaml
  - {expect: pod/p, condition: Ready}
  - stop: traffic
