package launcher_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/controlplane/planetest"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/quiet"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/network/networktest"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == operatorWord {
		if err := operatorMain(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	quiet.Libraries()
	before := goleak.IgnoreCurrent()
	planetest.Main(m, gadgets())
	if machines.node != nil {
		machines.node.Stop()
	}
	if err := goleak.Find(before); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// patience bounds every wait. Only a test that fails waits it out.
const patience = 30 * time.Second

// first is the only replica of most tests.
const first = "controller/op/0"

// bench is a run as far as the launcher needs one.
type bench struct {
	*testing.T
	*launcher.Launcher
	options  launcher.Options
	client   kubernetes.Interface
	faults   *apiproxy.Faults
	failures chan error
	// files holds the scenario and what it names.
	files string
}

// newBench takes a txtar archive whose comment is the set-up part of a scenario.
// OPERATOR in it stands for the test operator's command.
func newBench(t *testing.T, text string) *bench {
	t.Helper()
	plane := planetest.Plane(t)
	b := &bench{T: t, client: kubernetes.NewForConfigOrDie(plane.Config()), failures: make(chan error, 100), files: t.TempDir()}
	self, err := os.Executable()
	b.must(err)
	archive := txtar.Parse([]byte(strings.ReplaceAll(text, "OPERATOR", strconv.Quote(self)+", "+operatorWord)))
	for _, file := range archive.Files {
		path := filepath.Join(b.files, file.Name)
		b.must(os.MkdirAll(filepath.Dir(path), 0o700))
		b.must(os.WriteFile(path, file.Data, 0o700))
	}
	written := "{apiVersion: seatrial.dev/v1, kind: Scenario, steps: [{sleep: 1s}],\n" + string(archive.Comment) + "}"
	scenarios, err := scenario.Parse([]byte(written), source.Position{File: filepath.Join(b.files, "s.yaml")}, scenario.Options{})
	b.must(err)

	namespace, log, fabric := planetest.Namespace(t), &history.Log{}, networktest.Open(t, planetest.Shared(t).Network)
	t.Cleanup(plane.Follow(
		func(change *history.Change) bool { return change.Namespace == namespace },
		func(change *history.Change) { log.Append(history.Entry{Change: change}) }))
	b.faults = apiproxy.NewFaults(log)
	b.options = launcher.Options{
		Controllers: scenarios[0].Controllers, Scope: expr.Scope{}.With("ns", namespace), Funcs: map[string]launcher.Func{"operator": runOperator},
		Config: plane.Config(), Namespace: namespace,
		Proxy: func(party history.Party) apiproxy.Options {
			return apiproxy.Options{
				Party: party, Upstream: plane.Config(), Namespace: namespace, Narrow: true, Faults: b.faults, History: log,
			}
		},
		Builder: &launcher.Builder{}, Dir: t.TempDir(), Path: os.Getenv("PATH"),
		History: log, Logs: &logbook.Book{}, Fabric: fabric, Fail: func(err error) { b.failures <- err },
	}
	t.Cleanup(func() { b.must(b.options.Builder.Close()) })
	for _, path := range scenarios[0].Webhooks {
		objects, err := manifest.Read(path.Path)
		b.must(err)
		b.options.Webhooks = append(b.options.Webhooks, objects...)
	}
	return b
}

// launch starts the controllers. The test fails if it ends with a failure that it has not taken.
func (b *bench) launch() (err error) {
	if b.Launcher, err = launcher.Start(b.Context(), b.options); err != nil {
		return err
	}
	b.Cleanup(func() {
		b.must(b.Close())
		if len(b.failures) > 0 {
			b.Errorf("the run failed: %s", explain(<-b.failures))
		}
		if b.Failed() {
			for _, party := range b.options.Logs.Sources() {
				b.Log(party, logbook.Quote(b.options.Logs.Tail(party, 20)))
			}
		}
	})
	return nil
}

func launch(t *testing.T, text string) *bench {
	t.Helper()
	b := newBench(t, text)
	b.must(b.launch())
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(explain(err))
	}
}

// failure launches, unless that has been done, and returns what decides the run.
func (b *bench) failure() error {
	b.Helper()
	if b.Launcher == nil {
		if err := b.launch(); err != nil {
			return err
		}
	}
	select {
	case err := <-b.failures:
		return err
	case <-time.After(patience):
		b.Fatal("the run did not fail")
		return nil
	}
}

// explain gives all that the user is told of an error.
func explain(err error) string {
	var violation *check.Violation
	var obstacle *check.Inconclusive
	switch {
	case errors.As(err, &violation):
		return strings.Join(append([]string{violation.Position.String() + ": " + violation.Message}, violation.Details...), "\n  ")
	case errors.As(err, &obstacle):
		return strings.Join(append([]string{obstacle.Position.String() + ": " + obstacle.Message}, obstacle.Details...), "\n  ")
	}
	return err.Error()
}

func (b *bench) wantText(what, got string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			b.Errorf("%s lacks %q:\n%s", what, part, got)
		}
	}
}

// await waits for the history to hold an entry.
func (b *bench) await(what string, wanted func(history.Entry) bool) history.Entry {
	b.Helper()
	expired := time.After(patience)
	for seq := 0; ; {
		entries, grown := b.options.History.Since(seq)
		for _, entry := range entries {
			if wanted(entry) {
				return entry
			}
		}
		seq += len(entries)
		select {
		case <-grown:
		case <-expired:
			b.Fatalf("still waiting for %s", what)
		}
	}
}

// awaitLine returns what follows prefix in the first line of a party's log that begins with it.
func (b *bench) awaitLine(party history.Party, prefix string) string {
	b.Helper()
	expired := time.After(patience)
	for {
		lines, _, grown := b.options.Logs.Follow(party.String(), 0)
		for _, line := range lines {
			if rest, ok := strings.CutPrefix(line.Text, prefix); ok {
				return rest
			}
		}
		select {
		case <-grown:
		case <-expired:
			b.Fatalf("%s has not written %q", party, prefix)
		}
	}
}

func (b *bench) ask(name string) (*corev1.ConfigMap, error) {
	return b.client.CoreV1().ConfigMaps(b.options.Namespace).Create(b.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
}

// answerer waits for the answer to a ConfigMap, and returns the party that gave it.
func (b *bench) answerer(name string) string {
	b.Helper()
	var secret corev1.Secret
	b.must(b.await("the answer to "+name, func(e history.Entry) bool {
		return e.Change != nil && e.Change.Kind == "Secret" && e.Change.Name == name
	}).Change.Decode(&secret))
	return "controller/op/" + string(secret.Data["by"])
}

// works shows that some replica is at work, and returns it.
func (b *bench) works(name string) history.Party {
	b.Helper()
	_, err := b.ask(name)
	b.must(err)
	return history.Party(b.answerer(name))
}

// lives tells a party's starts and exits: "began 137 began 1!", where ! marks a spontaneous exit.
func (b *bench) lives(party history.Party) string {
	var words []string
	for _, entry := range b.options.History.Entries() {
		switch p := entry.Process; {
		case p == nil || p.Party != party:
		case p.Phase == history.Began:
			words = append(words, "began")
		case p.Spontaneous:
			words = append(words, strconv.Itoa(p.ExitCode)+"!")
		default:
			words = append(words, strconv.Itoa(p.ExitCode))
		}
	}
	return strings.Join(words, " ")
}

func (b *bench) wantLives(party history.Party, want string) {
	b.Helper()
	if got := b.lives(party); got != want {
		b.Errorf("%s: got %q, want %q", party, got, want)
	}
}

func (b *bench) awaitLives(party history.Party, prefix string) {
	b.Helper()
	b.await(party.String()+": "+prefix, func(history.Entry) bool { return strings.HasPrefix(b.lives(party), prefix) })
}

func (b *bench) leader() history.Party {
	b.Helper()
	parties, err := b.Resolve(b.Context(), scenario.Ref{Kind: scenario.KindController, Name: "op", Replica: "leader"})
	b.must(err)
	return parties[0]
}

func (b *bench) inject(fault string, when scenario.When) {
	b.faults.Arm(apiproxy.Fault{Parties: []history.Party{"controller/op"}, Inject: scenario.Inject{Fault: fault, When: when, Times: 1}})
}

// scrape waits for a replica's metrics.
func (b *bench) scrape(party history.Party) string {
	b.Helper()
	b.awaitLine(party, "listening on")
	ctx, cancel := context.WithTimeout(b.Context(), patience)
	defer cancel()
	body, err := b.Scrape(ctx, party)
	b.must(err)
	return strings.TrimSpace(string(body))
}

// fixedPort stands for a port such as 8080, which nothing else on the host uses.
func fixedPort(t *testing.T) string {
	t.Helper()
	port, release, err := proc.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return strconv.Itoa(port)
}

// eachWay runs a test with the operator as a process and as a func.
func eachWay(t *testing.T, test func(t *testing.T, program string)) {
	t.Parallel()
	for name, program := range map[string]string{"process": "command: [OPERATOR]", "func": "func: operator"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, program)
		})
	}
}
