package e2e_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/network/networktest"
)

// publicBugs has, for each operator under examples/findings, its scenarios that fail and a part of what each must say.
var publicBugs = map[string]map[string]string{
	"arista-ceoslab-operator": {
		"status-lost": `status.status: want "success", got nothing`,
	},
	"cluster-operator": {
		"restart-forgotten":     "'rabbitmq.com/lastRestartAt' in",
		"new-cluster-collected": "expect pvc/persistence-mq-server-0: held for",
	},
	"dragonfly-operator": {
		"budget-not-restored": "there is no pdb/db",
		"stays-configuring":   `want "Ready", got "Configuring"`,
		"annotation-stays":    "service/db: is there",
		"phase-goes-back":     `metadata.annotations.tier: want "cache", got nothing`,
		"scripts-left-over":   "configmap/db-readiness-probe: is there",
	},
	"etcd-operator": {
		"upgrade-ignored": "endsWith(':v3.6.1') is false",
	},
	"ext-postgres-operator": {
		"never-succeeds":              "status.succeeded: want true, got false",
		"panic-on-refused-connection": "a line matches /Observed a panic/",
		"role-left-over":              `{"rolname":"clerk-`,
		"stuck-terminating":           "held by the finalizer",
		"wrong-password":              "password authentication failed",
	},
	"jobs-manager-operator": {
		"failed-for-good": "there is no job/flow-all-first",
		"job-runs-twice":  "expect job/flow-all-first: held for",
	},
	"k8up": {
		"backup-never-runs": "condition Completed: want True",
		"condition-lost":    "condition Scrubbed: want True",
	},
	"kube-green": {
		"sleep-skipped": "spec.replicas: want 0, got 2",
		"never-wakes":   "spec.replicas: want 2, got 0",
	},
	"kubernetes-replicator": {
		"copy-outlives-source": "data: want nothing",
		"copy-stays-empty":     "has(self.data) is false",
	},
	"ollama-operator": {
		"image-ignored":        "a.contains('gemma'))) is false",
		"nothing-restored":     "there is no deployment/ollama-model-chat",
		"pull-secrets-ignored": "imagePullSecrets) is false",
		"services-doubled":     "count: want 2, got",
	},
	"postgres-operator": {
		"set-replaced":  "expect sts/acid-db: held for",
		"backups-go-on": "cronjob/logical-backup-acid-db: is there",
	},
	"rbac-manager": {
		"rights-not-revoked":   "rolebinding/team-ann-edit: is there",
		"watch-never-reopened": "there is no rolebinding/team-ann-edit",
	},
	"redis-operator": {
		"stays-pending":     `want "Running", got "Pending"`,
		"new-claim-deleted": "metadata.deletionTimestamp: want nothing",
	},
	"saremox-redis-operator": {
		"panic-on-failed-watch": "watch.(*filteredWatch).loop",
	},
	"sealed-secrets": {
		"panic-on-missed-deletion": "cache.DeletedFinalStateUnknown, not *v1.Secret",
		"secret-not-restored":      "there is no secret/settings",
		"status-lost":              "condition Synced: want True, got no conditions",
	},
	"solr-operator": {
		"member-claim-deleted": "metadata.deletionTimestamp: want nothing",
		"new-cloud-collected":  "expect sts/search-solrcloud: held for",
		"scaling-dropped":      "status.readyReplicas: want 2, got 1",
		"claim-left-over":      "data-search-solrcloud-0: is there",
		"new-claim-deleted":    "metadata.deletionTimestamp: want nothing",
		"no-security":          "there is no secret/search-solrcloud-security-bootstrap",
	},
}

func TestEachBugOfAPublicOperatorReplays(t *testing.T) {
	cli.Long(t)
	checkouts := os.Getenv("SEATRIAL_OPERATORS")
	if checkouts == "" {
		t.Skip("it needs the operators: set SEATRIAL_OPERATORS to the folder of checkouts that docs/findings.md describes")
	}
	networktest.NeedNamespaces(t)
	for operator, bugs := range publicBugs {
		t.Run(operator, func(t *testing.T) {
			t.Parallel()
			args := []string{"run", "--set", "source=" + filepath.Join(checkouts, operator)}
			for name := range bugs {
				args = append(args, filepath.Join("examples", "findings", operator, name+".yaml"))
			}
			runs := cli.Run(t, args...).Want(t, 1).Report(t).Runs
			if len(runs) != len(bugs) {
				t.Errorf("%d scenarios ran, want %d", len(runs), len(bugs))
			}
			for _, run := range runs {
				if run.Verdict != verdict.Fail {
					t.Errorf("%s: the verdict is %s, want a failure: %+v", run.Name, run.Verdict, run.Failure)
					continue
				}
				said := strings.Join(append([]string{run.Failure.Message}, run.Failure.Details...), "\n")
				if !strings.Contains(said, bugs[run.Name]) {
					t.Errorf("%s fails for another reason than %q:\n%s", run.Name, bugs[run.Name], said)
				}
			}
		})
	}
}

func TestEachBugOfAPublicOperatorHasAScenarioAReasonAndARowInTheDocs(t *testing.T) {
	t.Parallel()
	page := read(t, filepath.Join(cli.Root(), "docs", "findings.md"))
	files, err := filepath.Glob(filepath.Join(cli.Root(), "examples", "findings", "*", "*.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	kept := map[string][]string{}
	for _, file := range files {
		operator, name := filepath.Base(filepath.Dir(file)), strings.TrimSuffix(filepath.Base(file), ".yaml")
		if name == "setup" || strings.HasPrefix(name, "lifecycle") {
			continue
		}
		kept[operator] = append(kept[operator], name)
		if !strings.Contains(page, "examples/findings/"+operator+"/"+name+".yaml") {
			t.Errorf("docs/findings.md does not list %s of %s", name, operator)
		}
	}
	if !maps.EqualFunc(kept, publicBugs, func(names []string, bugs map[string]string) bool {
		return slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(maps.Keys(bugs)))
	}) {
		t.Errorf("the scenarios are %v, and the bugs that are replayed %v", kept, publicBugs)
	}
}
