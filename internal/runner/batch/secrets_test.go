package batch

import (
	"encoding/base64"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

func lastJobOf(t *testing.T, text string, set map[string]string) Job {
	t.Helper()
	scenarios, err := scenario.Parse([]byte(text), source.Position{File: "a.yaml"}, scenario.Options{Set: set})
	if err != nil {
		t.Fatal(err)
	}
	return Plan{Set: set}.Job(scenarios[len(scenarios)-1], 7)
}

func TestAValueThatOnlyTheRunShowsToBeSecretLeavesItsNameAndReplayLine(t *testing.T) {
	job := lastJobOf(t, "vars: {password: x, note: x}\nmatrix: {mode: [soft], key: [first-one, second-one]}\ncontrollers: {c: {func: c}}",
		map[string]string{"password": "password", "note": "in-the-open"})
	var entries []history.Entry
	for _, value := range []string{"second-one", "password"} {
		object := `{"data":{"k":"` + base64.StdEncoding.EncodeToString([]byte(value)) + `"}}`
		entries = append(entries, history.Entry{Change: &history.Change{Key: history.Key{Kind: "Secret", Name: "a"}, Object: []byte(object)}})
	}
	live := job.LiveName()
	run := job.Redact(verdict.Run{Name: job.Name, File: "a.yaml", Replay: job.Replay}, job.Redactor(entries))
	want := []string{
		"a[mode=#1,key=#2]", "a[mode=soft,key=#2]",
		`seatrial run a.yaml --run '\[mode=soft,key=#2\]' --set note=in-the-open --set 'password=[redacted]' --seed 7`,
	}
	if diff := cmp.Diff(want, []string{live, run.Name, run.Replay}); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestAStepIsShownInFullUnlessASecretMayComeOfIt(t *testing.T) {
	for text, want := range map[string]string{
		"steps: [{run: echo open-sesame}]":                                                          "run echo open-sesame",
		"steps: [{run: kubectl create cm a --from-literal=k=open-sesame}]":                          "run kubectl create cm a --from-literal=k=open-sesame",
		"steps: [{run: kubectl create cm a --from-literal=k=v}]\ncontrollers: {c: {func: c}}":       "run kubectl create cm a ...",
		"steps: [{run: echo open-sesame > f}, {run: ./make.sh}]":                                    "run echo ...",
		"steps: [{run: PW=open-sesame ./make.sh}]":                                                  "run ...",
		"steps: [{run: sleep 1000}, {run: ./make.sh}]":                                              "run sleep 1000",
		"vars: {a: open-sesame}\nsteps: [{run: 'echo ${{ vars.a }}'}]\ncontrollers: {c: {func: c}}": "run echo [redacted]",
	} {
		shown := live{job: lastJobOf(t, text, nil)}
		step := history.Step{Verb: "run", Summary: shown.job.Scenario.Steps[0].Action.Preview().String()}
		if got := shown.summary(nil, step); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
