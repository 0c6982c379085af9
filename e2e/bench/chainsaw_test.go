package bench_test

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// mirrorSuite has the settings with which Chainsaw is fastest: it runs every test at once, and deletes nothing.
const mirrorSuite = `
-- setup.yaml --
{apiVersion: seatrial.dev/v1, kind: Setup, controllers: {mirror: {func: mirror}}}
-- .chainsaw.yaml --
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: mirror}
spec: {cleanup: {skipDelete: true}, execution: {parallel: 100}, timeouts: {apply: 1m, assert: 1m}}
`

const mirrorTest = `-- tests/%[1]d/chainsaw-test.yaml --
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: mirror-%[1]d}
spec:
  steps:
    - try:
        - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: red}}}
        - assert: {resource: {apiVersion: v1, kind: Secret, metadata: {name: a, labels: {colour: red}}}}
        - patch: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: blue}}}
        - assert: {resource: {apiVersion: v1, kind: Secret, metadata: {name: a, labels: {colour: blue}}}}
        - patch: {resource: {apiVersion: v1, kind: Secret, metadata: {name: a, labels: {colour: green}}}}
        - assert: {resource: {apiVersion: v1, kind: Secret, metadata: {name: a, labels: {colour: blue}}}}
`

// BenchmarkBesideChainsaw gives both tools the same files in turn, each on a new control plane that is up and has had one test.
func BenchmarkBesideChainsaw(b *testing.B) {
	const tests, rounds = 100, 5
	program, err := exec.LookPath("chainsaw")
	if err != nil {
		b.Skip("it needs chainsaw on PATH")
	}
	var archive strings.Builder
	for i := range tests {
		fmt.Fprintf(&archive, mirrorTest, i)
	}
	dir := cli.Files(b, mirrorSuite+archive.String())
	var ours, theirs []time.Duration
	for range rounds {
		theirs, ours = append(theirs, timeChainsaw(b, program, dir)), append(ours, timeSeatrial(b, dir))
	}
	b.ReportMetric(median(ours).Seconds(), "seatrial-s")
	b.ReportMetric(median(theirs).Seconds(), "chainsaw-s")
	b.ReportMetric(median(theirs).Seconds()/median(ours).Seconds(), "x-faster")
}

// timeSeatrial includes reading the files, an operator for each test, cleaning up and the reports.
func timeSeatrial(b *testing.B, dir string) time.Duration {
	pool := runner.New(runner.Options{})
	defer closePool(b, pool)
	run := func(path string) {
		suites := &scenario.Suites{Setup: filepath.Join(dir, "setup.yaml"), Note: func(note string) { b.Error(note) }}
		scenarios, err := scenario.Load([]string{filepath.Join(dir, path)}, scenario.Options{Suites: suites})
		if err != nil {
			b.Fatal(err)
		}
		runAll(b, pool, scenarios, 1, mirrorFuncs)
	}
	run("tests/0")
	return timed(func() { run("tests") })
}

// timeChainsaw has one operator for all tests, which is running already. Both reach the API server directly.
func timeChainsaw(b *testing.B, program, dir string) time.Duration {
	pool := runner.New(runner.Options{})
	defer closePool(b, pool)
	empty, err := scenario.Parse([]byte("isolation: cluster"), source.Position{File: "bench.yaml"}, scenario.Options{})
	if err != nil {
		b.Fatal(err)
	}
	cluster := pool.Open(b.Context(), empty[0], runner.RunOptions{})
	defer cluster.Finish()
	if err := cluster.Err(); err != nil {
		b.Fatal(err)
	}
	config, err := cluster.Config()
	if err != nil {
		b.Fatal(err)
	}
	ctx, cancel := context.WithCancel(b.Context())
	ended := make(chan error)
	go func() { ended <- mirror(ctx, config) }()
	defer func() {
		if cancel(); <-ended != nil {
			b.Error("the operator failed")
		}
	}()
	kubeconfig := writeKubeconfig(b, config)
	run := func(path string) {
		command := exec.CommandContext(ctx, program, "test", "--no-color", path)
		command.Dir, command.Env = dir, append(proc.Environ(), "KUBECONFIG="+kubeconfig)
		if output, err := command.CombinedOutput(); err != nil || strings.Contains(string(output), "Passed  tests 0") {
			b.Fatalf("chainsaw: %v\n%s", err, output)
		}
	}
	run("tests/0")
	return timed(func() { run("tests") })
}

func writeKubeconfig(b *testing.B, config *rest.Config) string {
	path := filepath.Join(b.TempDir(), "kubeconfig")
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"a": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"a": {Token: config.BearerToken, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{"a": {Cluster: "a", AuthInfo: "a"}},
		CurrentContext: "a",
	}, path)
	if err != nil {
		b.Fatal(err)
	}
	return path
}
