package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/secret"
)

// shrinker takes faults out of one failing scenario.
type shrinker struct {
	*batch.Batch
	job     batch.Job
	options runner.RunOptions
	slots   slots
	// failure is how the scenario fails. Failing anywhere else does not count.
	failure *verdict.Failure
	steps   []scenario.Step
	// secrets are those of the scenario and its first run.
	secrets secret.Set
	// known holds whether each set of faults that has been tried fails.
	known map[string]bool
}

// Shrink writes, among the findings, each job's scenario with the fewest of its
// faults that still fail it at the same place. The report's runs are those of the
// files that it wrote. If ctx ends, it writes the smallest that it has come to.
func Shrink(ctx context.Context, b *batch.Batch, jobs []batch.Job) report.Report {
	var result report.Report
	for _, job := range jobs {
		s := &shrinker{Batch: b, job: job, options: runner.RunOptions{Name: job.Name, Seed: job.Seed, MySQL: b.MySQL, Funcs: b.Funcs}, known: map[string]bool{}}
		run, err := s.shrink(ctx)
		if run != nil {
			result.Runs = append(result.Runs, *run)
			b.Terminal.Finished(*run)
		}
		if err != nil {
			result.Errors = append(result.Errors, fmt.Sprintf("%s: %s", s.job.Name, s.secrets.Hide(err.Error())))
		}
	}
	result.Interrupted = ctx.Err() != nil
	return result
}

func (s *shrinker) shrink(ctx context.Context) (*verdict.Run, error) {
	liveName := s.job.LiveName()
	s.Terminal.Began(liveName)
	first := s.Pool.Run(ctx, s.job.Scenario, s.options)
	if first.Interrupted {
		return nil, nil
	}
	first.Replay, s.job.Earlier = s.job.Replay, [][]history.Entry{first.History}
	s.secrets = s.job.Redactor().Secrets()
	s.job.Name = s.job.Scenario.HideIn(s.job.Name, s.secrets)
	s.Terminal.Renamed(liveName, s.job.Name)
	unshrunk := func(why error) (*verdict.Run, error) {
		return &first.Run, cmp.Or(s.job.Save(s.Out, &first), why)
	}
	if first.Verdict != verdict.Fail {
		return unshrunk(fmt.Errorf("it did not fail with --seed %d, so there is nothing to shrink", s.job.Seed))
	}
	s.failure, s.slots = first.Failure, make(slots, s.AtOnce(s.IsHeavy(s.job.Scenario)))

	var err error
	if s.steps, err = unroll(s.job.Scenario, first.History); err != nil {
		return unshrunk(err)
	}
	if slices.ContainsFunc(s.job.Scenario.Steps, isRandom) && !s.fail(ctx, [][]int{s.faults()})[0] {
		fmt.Fprintf(s.Terminal, "%s does not fail with the seed's choices written out, so they stay as they are\n", s.job.Name)
		s.steps, s.known = s.job.Scenario.Steps, map[string]bool{}
	}
	all := s.faults()
	fmt.Fprintf(s.Terminal, "%s fails with %s; trying fewer\n", s.job.Name, phrase.Count(len(all), "fault"))
	// The smallest may have failed by luck, so the file itself must fail too.
	for _, kept := range slices.Backward(minimise(all, func(candidates [][]int) []bool { return s.fail(ctx, candidates) })) {
		if run, err := s.write(ctx, kept, len(all)); run != nil || err != nil || ctx.Err() != nil {
			return run, err
		}
	}
	return unshrunk(fmt.Errorf("it failed once with --seed %d, and did not repeat", s.job.Seed))
}

// faults gives the indexes of the steps that can be taken away.
func (s *shrinker) faults() (indexes []int) {
	for i, step := range s.steps {
		if traits := step.Traits(); traits.Effect == scenario.Schedules || traits.IsFault() && !traits.AlsoChecks {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// with returns the scenario with only those faults, and without the steps that would end the others.
func (s *shrinker) with(kept []int) (*scenario.Scenario, error) {
	smaller, faults := *s.job.Scenario, s.faults()
	smaller.Steps = nil
	var slept time.Duration
	for i, step := range s.steps {
		ended := slices.DeleteFunc(slices.Clone(faults), func(fault int) bool { return fault > i || !ends(step, s.steps[fault]) })
		isKept := func(fault int) bool { return slices.Contains(kept, fault) }
		if slices.Contains(faults, i) && !isKept(i) || len(ended) > 0 && !slices.ContainsFunc(ended, isKept) {
			continue
		}
		sleep, isSleep := step.Action.Preview().(*scenario.Sleep)
		if !isSleep || step.Position.Line > 0 {
			smaller.Steps, slept = append(smaller.Steps, step), 0
			continue
		}
		// The gaps between the picks of a chaos that are gone become one.
		if slept > 0 {
			smaller.Steps = smaller.Steps[:len(smaller.Steps)-1]
		}
		slept += sleep.For
		joined, err := parseAdded(added{Sleep: slept.String()}, smaller.File)
		if err != nil {
			return nil, err
		}
		smaller.Steps = append(smaller.Steps, joined)
	}
	return &smaller, nil
}

// ends reports whether a step is there to end a fault.
func ends(step, fault scenario.Step) bool {
	if heal, isHeal := step.Action.Preview().(*scenario.Heal); isHeal {
		return heal.Name == "all" || heal.Name == fault.Name
	}
	return step.Verb == fault.Traits().EndedBy && step.Traits().Target.Ref == fault.Traits().Target.Ref
}

// fail runs the candidates side by side.
func (s *shrinker) fail(ctx context.Context, candidates [][]int) []bool {
	failed := make([]bool, len(candidates))
	var running sync.WaitGroup
	for i, kept := range candidates {
		var tried bool
		if failed[i], tried = s.known[fmt.Sprint(kept)]; tried {
			continue
		}
		running.Go(func() {
			defer s.slots.take()()
			if smaller, err := s.with(kept); err == nil && ctx.Err() == nil {
				result := s.Pool.Run(ctx, smaller, s.options)
				failed[i] = result.Verdict == verdict.Fail && result.Failure.File == s.failure.File && result.Failure.Line == s.failure.Line
			}
		})
	}
	running.Wait()
	for i, kept := range candidates {
		s.known[fmt.Sprint(kept)] = failed[i]
	}
	return failed
}

// write saves the scenario with those faults, unless its file turns out not to fail.
func (s *shrinker) write(ctx context.Context, kept []int, of int) (*verdict.Run, error) {
	smaller, err := s.with(kept)
	if err != nil {
		return nil, err
	}
	smaller.Name = smaller.HideIn(smaller.Name, s.secrets) + " shrunk"
	heading := fmt.Sprintf("Shrunk from %s with --seed %d: it fails with %d of %s.", smaller.File, s.job.Seed, len(kept), phrase.Count(of, "fault"))
	encoded, err := encodeFinding(s.Out, smaller, s.secrets, []string{heading})
	if err != nil {
		return nil, err
	}
	replay, err := reread(s.Out, encoded)
	if err != nil {
		return nil, err
	}
	options := s.options
	options.OnFailure = s.Pause(ctx, s.job)
	result := s.Pool.Run(ctx, replay, options)
	if result.Interrupted {
		file, err := s.Out.SaveFinding(smaller.Name, encoded.text)
		fmt.Fprintf(s.Terminal, "interrupted at %d of %s: %s\n", len(kept), phrase.Count(of, "fault"), file)
		return nil, err
	}
	if result.Verdict != verdict.Fail {
		return nil, nil
	}
	file, run, err := save(s.Out, s.job, smaller.Name, encoded.text, result)
	if err != nil {
		return nil, err
	}
	lines := []string{fmt.Sprintf("kept %d of %s: %s", len(kept), phrase.Count(of, "fault"), file)}
	for _, i := range kept {
		lines = append(lines, fmt.Sprintf("  %s (line %d)", s.secrets.Hide(s.steps[i].Action.Preview().String()), s.steps[i].Position.Line))
	}
	fmt.Fprintln(s.Terminal, strings.Join(lines, "\n"))
	replay.File = file
	run.Replay = batch.Plan{Set: encoded.set}.Replay(replay, s.job.Seed)
	return run, nil
}
