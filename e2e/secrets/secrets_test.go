package secrets_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/host/quiet"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/sim"
)

func newProject(seed uint64) *project {
	return &project{random: rand.New(rand.NewPCG(seed, 0)), files: map[string]string{}, set: map[string]string{}}
}

// onGitHub runs a command as a workflow does, and gives all that it wrote.
func onGitHub(t *testing.T, args ...string) (cli.Outcome, outputs) {
	t.Helper()
	command, summary := cli.New(t, args...), t.TempDir()
	command.Env = append(command.Env, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+filepath.Join(summary, "summary.md"))
	outcome := command.Finish(t)
	if outcome.Status != report.ExitFailed {
		outcome.Want(t, report.ExitFailed)
	}
	return outcome, outputs{"the terminal": outcome.Output}.withFiles(t, outcome.Out).withFiles(t, summary)
}

func TestASecretsValueIsInNoOutputWhateverItsRoute(t *testing.T) {
	t.Parallel()
	p := newProject(1)
	hidden, shown, turn := map[string][]mark{}, map[string]mark{}, 0
	for _, r := range routes {
		for i, fate := range []string{made, refused, unreached} {
			o := origins[turn%len(origins)]
			if turn++; r.unforeseen {
				o, fate = origins[[]int{0, 2, 3}[i]], made
			}
			file, marks := p.add(o, r, aSecret, fate)
			hidden[file] = marks
		}
		file, marks := p.add(origins[p.random.IntN(len(origins))], r, aConfigMap, made)
		shown[file] = marks[0]
	}
	_, inMatrix := p.add(origins[3], routes[0], aConfigMap, refused)
	// This one makes no Secret, and shows another's value.
	borrowed := hidden["literal-apply-made-Secret.yaml"][0]
	p.files["borrower.yaml"] = header + "matrix: {other: [" + quote(borrowed.String()) + "]}\nsteps:\n" + runs("printf %%s %s; exit 1", computed("vars.other").word)

	outcome, all := onGitHub(t, append([]string{"run", p.write(t), "-v"}, p.flags()...)...)
	for file, marks := range hidden {
		all.wantNone(t, file, marks...)
	}
	for file, m := range shown {
		if len(all.showing(m)) == 0 {
			t.Errorf("%s: the value of a ConfigMap is in no output", file)
		}
	}
	var kinds []string
	for name := range all.showing(inMatrix[0]) {
		kinds = append(kinds, filepath.Base(name))
	}
	for _, want := range []string{"the terminal", "the names of files", "report.json", "junit.xml", "index.html", "history.jsonl"} {
		if !slices.Contains(kinds, want) {
			t.Errorf("the value of a ConfigMap is in %q, and not in %s", kinds, want)
		}
	}

	names := map[string]bool{}
	for _, run := range outcome.Report(t).Runs {
		file := filepath.Base(run.File)
		if names[run.Name] || run.Verdict == verdict.Pass {
			t.Errorf("%s has the name of another run, or passed", run.Name)
		}
		names[run.Name] = true
		var stored bool
		for _, entry := range outcome.History(t, run) {
			stored = stored || entry.Change != nil && entry.Change.Kind == "Secret" && strings.Contains(string(entry.Change.Object), "[redacted:")
		}
		if strings.HasSuffix(file, "-made-Secret.yaml") && (!stored || !strings.Contains(run.Failure.Message, "exit code: want 0, got 1") || len(run.Failure.Details) == 0) {
			t.Errorf("%s did not make its Secret and go on to its end: %+v", file, run.Failure)
		}
	}
}

func TestTheGoAPIShowsNoValueOfASecret(t *testing.T) {
	t.Parallel()
	p := newProject(2)
	var hidden []mark
	for i, o := range origins {
		_, marks := p.add(o, routes[i%4], aSecret, []string{made, refused, unreached}[i%3])
		hidden = append(hidden, marks...)
	}
	_, shown := p.add(origins[3], routes[0], aConfigMap, made)
	options, dir := sim.Options{Set: p.set, Out: t.TempDir()}, p.write(t)
	scenarios, err := sim.Load(options, dir)
	if err != nil {
		t.Fatal(err)
	}
	all := outputs{}
	for _, s := range scenarios {
		all["the names of tests"] += s.Name + "\n"
		all["the results"] += fmt.Sprintf("%#v\n", s.Run(t.Context()))
	}

	later := newMark(p.random)
	env, err := sim.Start(t.Context(), sim.Options{Shared: true, Out: options.Out})
	if err != nil {
		t.Fatal(err)
	}
	v := written(later)
	all["a step's error"] = fmt.Sprint(env.Do(runs("printf %%s %s; exit 1", v.word)+"  - apply: "+aSecret.object("stringData", v.json)), env.Stop())
	if !strings.Contains(all["a step's error"], "stdout: [redacted:1]") {
		t.Errorf("the step gave %s", all["a step's error"])
	}

	all.withFiles(t, options.Out).wantNone(t, "the Go API", append(hidden, later)...)
	if found := all.showing(shown[0]); found["the names of tests"] == "" || found["the results"] == "" {
		t.Errorf("the value of a ConfigMap is only in %q", slices.Sorted(maps.Keys(found)))
	}
}

// replay runs a finding in this process, so that all replays share a control plane.
func replay(t *testing.T, file string, set map[string]string) sim.Result {
	t.Helper()
	results, err := sim.Run(t.Context(), sim.Options{Set: set}, file)
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

func TestAShrunkScenarioHoldsNoValueAndStillReplays(t *testing.T) {
	t.Parallel()
	p := newProject(3)
	given, listed, inline, inCommand, shown := newMark(p.random), newMark(p.random), newMark(p.random), newMark(p.random), newMark(p.random)
	// It gets to its last step only if each value is the right one.
	p.files["a.yaml"] = header + "vars: {given: unset}\nmatrix: {listed: [" + written(listed).json + "]}\nsteps:\n" +
		"  - apply: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: '${{ vars.given }}', b: '${{ vars.listed }}', c: " + written(inline).json + "}}\n" +
		runs("kubectl create secret generic b --from-literal=k=%s", written(inCommand).word) +
		"  - apply: " + aConfigMap.object("data", written(shown).json) + "\n" +
		fmt.Sprintf("  - {expect: secret/a, match: {data: {a: %s, b: %s, c: %s}}, within: 0s}\n", written(given).base64, written(listed).base64, written(inline).base64) +
		fmt.Sprintf("  - {expect: secret/b, match: {data: {k: %s}}, within: 0s}\n", written(inCommand).base64) +
		"  - {expect: configmap/never, within: 0s}\n"
	outcome, all := onGitHub(t, "shrink", filepath.Join(p.write(t), "a.yaml"), "--set", "given="+given.String())
	all.wantNone(t, "shrink", given, listed, inline, inCommand)
	run := outcome.Report(t).Runs[0]
	if all.showing(shown)[run.File] == "" || !strings.Contains(run.Replay, "--set 'given=[redacted]'") {
		t.Errorf("got the replay line %s, and the file\n%s", run.Replay, all[run.File])
	}
	cli.Run(t, "run", run.File).Want(t, report.ExitInvalid, "supply it with --set given=...")
	cli.Run(t, "run", run.File, "--set", "given=[redacted]").Want(t, report.ExitInvalid, "supply it with --set given=...")
	if result := replay(t, run.File, map[string]string{"given": given.String()}); !strings.Contains(result.Message, "configmap/never") {
		t.Errorf("the replay gave %v", result)
	}
}

// halfMade is a controller that never finishes a Secret if it dies after creating it.
const halfMade = `kubectl wait --for=create configmap/go --timeout=5m || exit
if [ "$1" = fixed ] || ! kubectl get secret made; then
  kubectl create secret generic made --from-literal=k=%s
  kubectl patch secret made -p '{"data": {"k": "%s"}}'
fi
kubectl create configmap done
exec sleep 600
`

func TestAFindingHoldsNoValueAndSaysWhatToSupply(t *testing.T) {
	t.Parallel()
	p := newProject(4)
	wrong, right, inCommand, listed := newMark(p.random), newMark(p.random), newMark(p.random), newMark(p.random)
	p.files["c.sh"] = fmt.Sprintf(halfMade, written(wrong).word, written(right).base64)
	p.files["a.yaml"] = header + "vars: {mode: buggy}\nmatrix: {listed: [" + written(listed).json + "]}\n" +
		"before: [" + aSecret.object("stringData", "'${{ vars.listed }}'") + "]\n" +
		"controllers: {c: {command: [sh, c.sh, '${{ vars.mode }}', '${{ vars.listed }}']}}\nsteps:\n" +
		runs("PW=%s; kubectl create configmap go && kubectl create secret generic b --from-literal=\"k=$PW\"", written(inCommand).word) +
		"  - expect: configmap/done\n"
	outcome, all := onGitHub(t, "explore", filepath.Join(p.write(t), "a.yaml"), "-v", "--faults", "crash", "--budget", "1", "--patience", "3s")
	outcome.Want(t, report.ExitFailed, "secret/made data.k: want a value, got another", "replay it with --set secret")
	all.wantNone(t, "explore", wrong, right, inCommand, listed)

	file := outcome.Report(t).Exploration.Findings[0].File
	merged := cli.Run(t, "report", outcome.Out, "--out", filepath.Join(t.TempDir(), "deeper", "out")).Want(t, report.ExitFailed)
	outputs{"the terminal": merged.Output}.withFiles(t, merged.Out).wantNone(t, "report", wrong, right, inCommand, listed)
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	file = merged.Report(t).Exploration.Findings[0].File
	cli.Run(t, "run", file).Want(t, report.ExitInvalid, "match.data.k, not in base64; supply it with --set secret2=...")
	if result := replay(t, file, map[string]string{"secret2": right.String(), "mode": "fixed"}); result.Verdict != sim.Pass {
		t.Errorf("with the value and without the bug, the finding gave %v", result)
	}
}

func TestMain(m *testing.M) {
	quiet.Libraries()
	m.Run()
}
