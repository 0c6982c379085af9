package e2e_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// covered has a function for each thing that may or may not have run. It makes its requests itself, so that none takes long.
const covered = `-- go.mod --
module example.com/covered

go 1.22
-- main.go --
package main

import (
	"crypto/tls"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"
)

func send(method, path, body string) int {
	config, _ := os.ReadFile(os.Getenv("KUBECONFIG"))
	field := func(name string) string { return string(regexp.MustCompile(name + ": (\\S+)").FindSubmatch(config)[1]) }
	request, _ := http.NewRequest(method, field("server")+"/api/v1/namespaces/"+field("namespace")+path, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + field("token")}, "Content-Type": {"application/json"}}
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

var client = http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

func beforeCrash() { println("before") }
func afterCrash()  { println("after") }
func inReplica()   { println("replica") }
func never()       { println("never") }

func main() {
	if os.Getenv("SEATRIAL_REPLICA") == "1" {
		inReplica()
	}
	for send("GET", "/configmaps/go", "") != 200 {
		time.Sleep(10 * time.Millisecond)
	}
	beforeCrash()
	send("POST", "/secrets", "{\"metadata\": {\"name\": \"made\"}}")
	afterCrash()
	never()
}
-- role.yaml --
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: covered}
rules: [{apiGroups: [""], resources: [configmaps, secrets], verbs: [get, create]}]
-- scenarios/crash.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
controllers:
  operator: {go: .., rbac: ../role.yaml, restart: false}
steps:
  - {inject: crash-after, when: {verb: create}}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: go}}
  - expect: secret/made
-- scenarios/replicas.yaml --
apiVersion: seatrial.dev/v1
kind: Scenario
controllers:
  operator: {go: .., rbac: ../role.yaml, replicas: 2}
steps:
  - log: controller/operator/1
    matches: replica
`

func wantCoverage(t *testing.T, module, out string, percents map[string]string) {
	t.Helper()
	tool := exec.CommandContext(t.Context(), "go", "tool", "cover", "-func", filepath.Join(out, "cover.out"))
	tool.Dir = module
	listing, err := tool.CombinedOutput()
	for function, percent := range percents {
		if err != nil || !regexp.MustCompile(`\s`+function+`\s+`+percent+`\.0%`).Match(listing) {
			t.Errorf("want %s at %s%%, got %v:\n%s", function, percent, err, listing)
		}
	}
}

var allOfCovered = map[string]string{"beforeCrash": "100", "inReplica": "100", "afterCrash": "0", "never": "0"}

const unusedOfCovered = "controller/operator was granted, and never used:\n  configmaps: create\n  secrets: get\ncoverage: "

func TestCoverageIsOfAllRunsAndReplicasUpToACrash(t *testing.T) {
	t.Parallel()
	module := cli.Files(t, covered)
	outcome := cli.Run(t, "run", filepath.Join(module, "scenarios"), "--cover").Want(t, 0, unusedOfCovered)
	wantCoverage(t, module, outcome.Out, allOfCovered)
	if got := outcome.Report(t).Coverage; got.Profile != "cover.out" || got.Covered == 0 || got.Covered >= got.Statements || len(got.Rights) != 2 {
		t.Errorf("report.json has %+v", got)
	}
}

func TestTheCoverageOfShardsIsMerged(t *testing.T) {
	cli.Long(t)
	t.Parallel()
	module, merged := cli.Files(t, covered), t.TempDir()
	shard := func(which string) string {
		return cli.Run(t, "run", filepath.Join(module, "scenarios"), "--cover", "--network", "auto", "--shard", which).Want(t, 0).Out
	}
	first, second := shard("0/2"), shard("1/2")
	wantCoverage(t, module, first, map[string]string{"beforeCrash": "100", "inReplica": "0"})
	cli.Run(t, "report", first, second, "--out", merged).Want(t, 0, unusedOfCovered)
	cli.Run(t, "report", merged).Want(t, 0, unusedOfCovered)
	wantCoverage(t, module, merged, allOfCovered)
}
