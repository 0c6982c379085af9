package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/report/redact"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/known"
)

const (
	// assuredQuiet is how long a scene must last to be taken as final when the sample says that it is well, and doubtfulQuiet otherwise.
	assuredQuiet  = 2 * time.Second
	doubtfulQuiet = 10 * time.Second
	// watchLimit ends the watch of a scene that never lasts.
	watchLimit = time.Minute
)

// sighting is what became of a sample in one run.
type sighting struct {
	scene
	sample sample
	stubs  stubs
	// hasServers is set if some pods were no stubs.
	hasServers bool
	// took is how long the scene took to come about, and left is what of it outlasted the sample.
	took time.Duration
	left []part
	// broken is the run, if it ended before there was a scene. started says that the operator had.
	broken  *verdict.Run
	started bool
}

// rank is the lower, the better a first scenario the sighting would make.
func (s sighting) rank() outcome {
	if s.broken != nil {
		return dead + 1
	}
	// A sample that says what it lacks is of as much use as one that has no effect.
	return min(s.outcome(), idle)
}

func (s sighting) cause() string {
	if s.broken != nil {
		return s.broken.Failure.Message
	}
	return cmp.Or(strings.Join(s.complaints(), "; "), "it has no effect")
}

// trial runs a draft.
type trial struct {
	*Draft
	pool     *runner.Pool
	progress func(string)
}

// CanTry is false where the operator would run from an image, which only the user can say is to be had.
func (d *Draft) CanTry() bool { return d.setup.operator().Main+d.setup.operator().Program != "" }

// Try runs the operator on its samples, rewrites the files with what that shows, and returns the
// redacted run of the result. Whatever happens, it leaves both files complete.
func (d *Draft) Try(ctx context.Context, pool *runner.Pool, progress func(string)) (run verdict.Run, err error) {
	t := trial{d, pool, progress}
	untouched := *d
	seen, err := t.chooseSetup(ctx)
	if err == nil && seen.started && seen.sample.object != nil {
		seen, err = t.finish(ctx, seen)
	}
	if err != nil {
		*d = untouched
		return run, cmp.Or(d.save(), err)
	}
	if seen.broken != nil {
		d.lifecycle = untried(seen.sample)
		d.lifecycle.notes = append(d.lifecycle.notes, t.setup.advice(seen)...)
	}
	s, err := t.load()
	if err != nil {
		return run, err
	}
	if seen.broken != nil && !seen.started {
		return *seen.broken, nil
	}
	progress("running " + d.Scenario)
	result := pool.Run(ctx, s, runner.RunOptions{})
	return redact.Of(s, result.History).Run(result.Run), context.Cause(ctx)
}

// mostSetups bounds the installations that a trial goes through.
const mostSetups = 3

// chooseSetup keeps the first under which the operator starts, or else the likeliest.
func (t trial) chooseSetup(ctx context.Context) (sighting, error) {
	likeliest, tried := t.setup, 1
	first, err := t.look(ctx, t.project.samples(likeliest)[0], stubs{})
	if err != nil || first.started || strings.HasPrefix(first.cause(), "cannot build") {
		return first, err
	}
	for s := range t.project.setups(func(installation, error) {}) {
		if slices.Equal(s.names(), likeliest.names()) {
			continue
		}
		t.setup = s
		if seen, err := t.look(ctx, t.project.samples(s)[0], stubs{}); err != nil || seen.started {
			s.notef("%s is passed over, since the operator does not start as that deploys it: %s", likeliest.names()[0], first.cause())
			return seen, err
		}
		if tried++; tried == mostSetups {
			break
		}
	}
	t.setup = likeliest
	return first, nil
}

// finish goes through the samples until one comes up, and makes the scenario of the best.
func (t trial) finish(ctx context.Context, best sighting) (_ sighting, err error) {
	first := best
	for _, s := range t.project.samples(t.setup)[1:] {
		if best.rank() <= hollow {
			break
		}
		seen, err := t.look(ctx, s, stubs{})
		if err != nil {
			return seen, err
		}
		if seen.rank() < best.rank() {
			best = seen
		}
	}
	if best.broken != nil {
		return best, nil
	}
	if best.outcome() == hollow && best.execs {
		answered, err := t.look(ctx, best.sample, stubs{Answering: best.containers()})
		if err != nil {
			return answered, err
		}
		if answered.rank() == up {
			best = answered
		}
	}
	expected := best
	if best.outcome() == hollow && !best.hasServers {
		// A stub that is ready with no application behind it is a state that no cluster has. One that has yet to become ready is not.
		held, err := t.look(ctx, best.sample, stubs{Unready: best.containers()})
		if err != nil {
			return held, err
		}
		if held.rank() == hollow && healthOf(held.statements) < failed {
			expected = held
		}
	}
	t.lifecycle = learnt(expected, slices.Concat(t.setup.definitions, t.setup.others))
	if best.sample.path != first.sample.path {
		t.lifecycle.notef("%s is passed over: %s", first.sample.path, first.cause())
	}
	t.lifecycle.explain(best)
	return best, nil
}

// mostRepairs bounds what is added for one sample, since a name may differ from run to run.
const mostRepairs = 5

// look watches again for as long as a run shows what it lacks.
func (t trial) look(ctx context.Context, s sample, pods stubs) (sighting, error) {
	for repairs := 0; ; repairs++ {
		seen, err := t.watch(ctx, s, pods)
		if err != nil || repairs == mostRepairs {
			return seen, err
		}
		if repaired := s.needs.addNamespaces(seen.stuck) || seen.broken != nil && t.setup.supply(failureText(seen.broken)); !repaired {
			return seen, nil
		}
	}
}

// supply adds what a failure asks for, and reports whether that was anything new.
func (s *setup) supply(failure string) bool {
	if s.Isolation == "" && strings.Contains(failure, "`isolation: cluster`") {
		s.Isolation = "The operator was seen to write outside the run's namespace."
		return true
	}
	missing := unknownKind.FindStringSubmatch(failure)
	if missing != nil && slices.Contains(known.Groups(), missing[2]) && !slices.Contains(s.KnownCRDs, missing[2]) {
		s.KnownCRDs = append(s.KnownCRDs, missing[2])
		return true
	}
	return false
}

func (t trial) load() (*scenario.Scenario, error) {
	if err := t.save(); err != nil {
		return nil, err
	}
	loaded, err := scenario.Load([]string{t.Scenario}, scenario.Options{Tools: t.project.Tools})
	if err != nil {
		return nil, err
	}
	return loaded[0], nil
}

// watch applies a sample, sees what comes of it, and deletes it.
func (t trial) watch(ctx context.Context, s sample, pods stubs) (seen sighting, err error) {
	t.progress(describe(t.setup, s, pods))
	t.lifecycle = untried(s)
	t.lifecycle.stubs = pods
	seen = sighting{sample: s, stubs: pods}
	loaded, err := t.load()
	if err != nil {
		seen.broken = &verdict.Run{Name: "lifecycle", Verdict: verdict.Error, File: t.Setup, Failure: &verdict.Failure{Message: err.Error(), Invalid: true}}
		return seen, nil
	}
	steps := func(verb string) []scenario.Step {
		return slices.DeleteFunc(slices.Clone(loaded.Steps), func(step scenario.Step) bool { return step.Verb != verb })
	}
	run := t.pool.Open(ctx, loaded, runner.RunOptions{})
	// The run keeps the first error, and does no step after it.
	_ = run.Do(steps("settle")[0])
	seen.started = run.Err() == nil
	whole := seen.started
	if s.object != nil && seen.started {
		applies := steps("apply")
		// The sample is applied a second time after its deletion.
		applies = applies[:len(applies)-len(steps("delete"))]
		for _, need := range applies[:len(applies)-1] {
			_ = run.Do(need)
		}
		from := len(run.History())
		_ = run.Do(applies[len(applies)-1])
		seen.scene, seen.took = awaitScene(ctx, run, from, s)
		if whole = run.Err() == nil; whole {
			seen.left = remains(run, append(steps("delete"), steps("settle")[0]), from, seen)
		}
	}
	result := run.Finish()
	seen.hasServers = result.MySQL != ""
	if last := lastError(result.Logs); last != "" && whole && seen.outcome() == dead {
		seen.stuck = append(seen.stuck, "the operator's last error is: "+last)
	}
	redactor := redact.Of(loaded, result.History)
	if !whole {
		seen.broken = new(redactor.Run(result.Run))
	}
	for at := range seen.statements {
		seen.statements[at].said = redactor.String(seen.statements[at].said)
	}
	for at := range seen.stuck {
		seen.stuck[at] = redactor.String(seen.stuck[at])
	}
	return seen, context.Cause(ctx)
}

// loggedError matches the error in a structured line, such as controller-runtime's and klog's.
var loggedError = regexp.MustCompile(`\b(?:error"?: ?|err(?:or)?=)"((?:[^"\\]|\\.)+)"`)

// lastError returns the last that the controllers have logged, or nothing.
func lastError(logs *logbook.Book) (last string) {
	for _, source := range logs.Sources() {
		for _, line := range logbook.Texts(logs.Since(source, time.Time{})) {
			if match := loggedError.FindStringSubmatch(line); match != nil && strings.HasPrefix(source, "controller/") {
				last = match[1]
			}
		}
	}
	return last
}

// remains deletes the sample, and gives what is left of its parts. It is nil if the sample does not go.
func remains(run *runner.Run, deletion []scenario.Step, from int, seen sighting) []part {
	if seen.outcome() == dead {
		return seen.made
	}
	for _, step := range deletion {
		if run.Do(step) != nil {
			return nil
		}
	}
	return append([]part{}, sceneOf(run.History(), from, run.Namespace(), seen.sample).made...)
}

// awaitScene returns the scene that lasts, and how long it took to come about.
func awaitScene(ctx context.Context, run *runner.Run, from int, s sample) (last scene, took time.Duration) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, watchLimit)
	defer cancel()
	for run.Err() == nil {
		entries, grown := run.Since(0)
		now := sceneOf(entries, from, run.Namespace(), s)
		if !now.resembles(last) {
			took = time.Since(began)
		}
		last = now
		quiet := doubtfulQuiet
		if now.keeps(s.promises()) {
			quiet = assuredQuiet
		}
		select {
		case <-grown:
		case <-time.After(time.Until(began.Add(took + quiet))):
			return last, took
		case <-ctx.Done():
			return last, took
		}
	}
	return last, took
}

func describe(s *setup, sample sample, pods stubs) string {
	text := "trying the operator"
	if names := s.names(); len(names) > 0 {
		text += " as " + names[0] + " deploys it"
	}
	if sample.object != nil {
		text += ", on " + cmp.Or(sample.path, "a made-up "+sample.object.GetKind())
	}
	if len(pods.Unready) > 0 {
		text += ", with pods that stay unready"
	}
	if len(pods.Answering) > 0 {
		text += ", with pods that answer commands"
	}
	return text
}

func failureText(run *verdict.Run) string {
	return run.Failure.Message + "\n" + strings.Join(run.Failure.Details, "\n")
}

var unknownKind = regexp.MustCompile(`no matches for kind \\*"(\w+)\\*" in (?:version|group) \\*"([\w.-]+)`)

// advice says what to supply for a run that broke.
func (s *setup) advice(seen sighting) []string {
	if match := unknownKind.FindStringSubmatch(failureText(seen.broken)); match != nil {
		return []string{fmt.Sprintf("the operator needs the CRD of %s in %s, which the project does not have: name its file under `crds` in %s", match[1], match[2], SetupName)}
	}
	if !seen.started && len(s.skipped) > 0 {
		return []string{fmt.Sprintf("the operator does not start, and a controller's init containers (%s) do not run. If it reads what they write, "+
			"point it to a copy by `args` in %s, or turn that off by a chart's `set`", strings.Join(s.skipped, ", "), SetupName)}
	}
	if !seen.started {
		return []string{"the operator does not start. Supply in " + SetupName + " what the failure names: a flag by `args`, a variable by `env`, a chart's value by `set`, an object by `before`, a server outside the cluster by `egress`"}
	}
	return nil
}
