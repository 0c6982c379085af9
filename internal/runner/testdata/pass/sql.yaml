apiVersion: seatrial.dev/v1
kind: Scenario
steps:
  - apply: ../mysql.yaml
  # It waits for the server, and runs once.
  - {sql: pod/db, query: "CREATE TABLE d.t (n INT); INSERT INTO d.t VALUES (1)", within: 1m}
  - sql: pod/db
    query: SELECT 0; SELECT n, 2.5 AS d, 1e0 AS f, 'text' AS s, NULL AS nothing, CAST(7 AS UNSIGNED) AS u FROM d.t; DO 1
    cel: "rows == [{'n': 1, 'd': 2.5, 'f': 1.0, 's': 'text', 'nothing': null, 'u': 7}]"
  - {sql: pod/db, query: "DO 1; SELECT * FROM d.missing", rejected: "1146.*d.missing"}
  - {sql: pod/db, query: "DO SLEEP(0.2); CREATE TABLE d.later AS SELECT 2 AS n", background: true}
  - {sql: pod/db, query: SELECT n FROM d.later, cel: "rows[0].n == 2"}
  - {sql: pod/db, query: SELECT SLEEP(600), background: true}
  - {sql: pod/db, query: "SELECT 1 FROM information_schema.processlist WHERE info = 'SELECT SLEEP(600)'", cel: rows.size() == 1, within: 5s}
  - kill: pod/db
