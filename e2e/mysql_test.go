package e2e_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
)

func TestMySQLScenariosOfAnySizePassWithFiveMembers(t *testing.T) {
	cli.Long(t)
	cli.Run(t, "run", "scenarios/mysql", "--tags", "any-size", "--set", "size=5").Want(t, 0)
}

// The harness redacts what it stores, so here the operator's log and the objects go straight to files.
func TestTheOperatorShowsNoPassword(t *testing.T) {
	t.Parallel()
	mysqltest.Need(t)
	dir := cli.Files(t, `
-- logged --
#!/bin/sh
exec "$ROOT/bin/seatrial-operator" "$@" 2>"$(dirname "$0")/operator.log"
-- scenario.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
extends: $ROOT/scenarios/mysql/setup/healthy.yaml
controllers:
  operator:
    command: ["${{ vars.dir }}/logged", --log-level=debug, "--http-address=127.0.0.1:${{ port('http') }}"]
vars: {dir: .}
steps:
  - {kill: pod/db-0, down: true}
  - {expect: mysqlcluster/db, cel: self.status.primary != 'db-0', condition: Available}
  - name: so that a statement with a password in it fails
    sql: pod
    labels: {seatrial.dev/role: primary}
    query: SET sql_log_bin = 0; ALTER USER seatrial_replication ACCOUNT LOCK
  - wipe: pod/db-0
  - start: pod/db-0
  - {expect: event, match: {reason: CloneFailed}, within: 1m}
  - run: |
      cd '${{ vars.dir }}'
      kubectl get secret/db -o json > secret.json
      kubectl get events,mysqlclusters,pods,statefulsets,configmaps -o json > objects.json
`)
	cli.Run(t, "run", filepath.Join(dir, "scenario.yaml"), "--set", "dir="+dir).Want(t, 0)
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var secret corev1.Secret
	if err := json.Unmarshal([]byte(read("secret.json")), &secret); err != nil || len(secret.Data) == 0 {
		t.Fatalf("the Secret has no data: %v", err)
	}
	for _, name := range []string{"operator.log", "objects.json"} {
		text := read(name)
		if !strings.Contains(text, "CLONE INSTANCE") {
			t.Errorf("%s does not tell of the clone that failed", name)
		}
		for key, value := range secret.Data {
			if strings.Contains(text, string(value)) {
				t.Errorf("%s holds %s", name, key)
			}
		}
	}
}
