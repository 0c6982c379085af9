apiVersion: seatrial.dev/v1
kind: Scenario
description: A command in a container takes input, keeps its streams apart and gives its status.
steps:
  - apply: server.yaml
  - {expect: pod/db, condition: Ready, within: 1m}
  - run: kubectl exec db -- mysql -uroot -psecret -h127.0.0.1 -Ne 'SELECT 6 * 7'
    stdout: '^42\s*$'
  - run: echo 'SELECT @@hostname' | kubectl exec -i db -- mysql -uroot -psecret -N
    stdout: '^db\s*$'
  - run: kubectl exec db -- sh -c 'echo out; echo err >&2; exit 7' 2>/dev/null
    stdout: '^out\s*$'
    exitCode: 7
  - run: kubectl exec db -- sh -c 'echo out; echo err >&2' 2>&1 >/dev/null
    stdout: '^err\s*$'
  - name: all of a long input comes back
    run: head -c 1000000 /dev/zero | kubectl exec -i db -- cat | wc -c
    stdout: '^1000000\s*$'
  - name: unread input does not cost the status
    run: head -c 30000 /dev/zero | kubectl exec -i db -- sh -c 'exit 3'
    exitCode: 3
  - run: kubectl exec db -- no-such-program 2>&1 || echo failed
    stdout: '(?s)no-such-program.*not found.*failed'
