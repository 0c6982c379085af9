package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/runner/batch"
	"github.com/seatrial/seatrial/internal/scenario"
)

const (
	// parkedPerJob bounds the stuck trials that wait out their patience, each with a controller that is idle.
	parkedPerJob = 4
	// mostWarnings is how many plans that could not be judged are named.
	mostWarnings = 5
)

// explorer is one exploration.
type explorer struct {
	*batch.Batch
	options   Options
	scenarios []*exploredScenario
	// slots bounds the plans that are at work, parking those that only wait, and reproductions the symptoms being run again.
	slots, parking, reproductions slots
	// room is for further runs. There is none if the user has given their number.
	room headroom
	// serial keeps runs from overlapping beyond the slots and the room.
	serial bool
	// replayOnce is set if runs cost too much for a finding to be replayed more often.
	replayOnce bool

	working sync.WaitGroup
	// woken is told of a new plan, and of a worker that has ended.
	woken chan struct{}

	// publishing has findings of one name number their files and their runs' directories alike.
	publishing sync.Mutex

	mu       sync.Mutex
	report   report.Report
	progress report.ExplorationProgress
	queue    *queue
	// planned holds, by key, every plan that has been queued, and done says of those that have been judged whether they fired.
	planned map[string]*plan
	done    map[string]bool
	// starting ends with the budget. Started counts the plans that have begun, and workers the goroutines that run them.
	starting         context.Context
	started, workers int
	left             map[string]int
	groups           []*group
	// unjudged counts the plans that ran and told nothing.
	unjudged int
}

// Explore looks for the faults that break the jobs' scenarios. A batch whose Jobs
// is zero gets as many as suit them. If ctx ends, it returns what it has found.
func Explore(ctx context.Context, b *batch.Batch, jobs []batch.Job, options Options) report.Report {
	e := &explorer{Batch: b, options: options, queue: newQueue(), planned: map[string]*plan{}, done: map[string]bool{}, left: map[string]int{}, woken: make(chan struct{}, 1)}
	var files []string
	for _, job := range jobs {
		files, e.scenarios = append(files, job.Scenario.File), append(e.scenarios, newExploredScenario(b, job, cmp.Or(options.Patience, DefaultPatience)))
	}
	earlier := cmp.Or(b.Out.Resumed(), &report.Exploration{})
	if e.resume(earlier); b.Out.Resumed() == nil {
		e.fail(b.Out.DropFindings(files...))
	}
	if slices.Contains(options.Faults, upgrade) && !slices.ContainsFunc(e.scenarios, func(s *exploredScenario) bool { return len(s.olderVersions()) > 0 }) {
		e.fail(errors.New("there is nothing to upgrade from: that takes a scenario with `versions`, and with neither `startAt` nor an `upgrade` step"))
	}
	e.size()
	if e.enqueue(e.plan(ctx)...); len(e.planned) > 0 {
		e.replayOnce = e.runsAreCostly()
		e.run(ctx)
	}

	findings, unrepeated := e.conclude()
	judged := slices.DeleteFunc(slices.Clone(earlier.Unrepeated), func(f report.Finding) bool { return strings.HasSuffix(f.Summary, interrupted) })
	e.forgetUnfinishedLines()
	e.report.Exploration = &report.Exploration{
		Planned: e.progress.Planned, Ran: e.progress.Ran, Fired: e.progress.Fired, Left: e.left, Done: e.done,
		Findings: findings, Unrepeated: append(judged, unrepeated...), LeftOut: slices.Clone(earlier.LeftOut),
	}
	e.noteOmissions(e.report.Exploration)
	if e.unjudged > e.progress.Ran/2 {
		e.fail(fmt.Errorf("%d of the %d plans that ran could not be judged; the warnings say why", e.unjudged, e.progress.Ran))
	}
	e.report.Interrupted = ctx.Err() != nil
	return e.report
}

// plan runs the baselines, and returns this shard's plans.
func (e *explorer) plan(ctx context.Context) []*plan {
	e.Terminal.Planned(baselineCount * len(e.scenarios))
	runs, each := make([][]verdict.Run, len(e.scenarios)), make([][]*plan, len(e.scenarios))
	var running sync.WaitGroup
	for i, s := range e.scenarios {
		running.Go(func() {
			baselines := s.runBaselines(ctx, e)
			if ctx.Err() != nil {
				return
			}
			if baselines[len(baselines)-1].Verdict == verdict.Pass {
				s.learn(baselines)
				each[i] = s.plans(baselines)
			}
			for n, b := range baselines {
				if n > 0 {
					b.Warnings = nil // They would only repeat the first's.
				}
				e.fail(s.Save(e.Out, &b.Result))
				e.Terminal.Finished(b.Run)
				runs[i] = append(runs[i], b.Run)
			}
		})
	}
	running.Wait()
	e.report.Runs = slices.Concat(runs...)
	return slices.DeleteFunc(slices.Concat(each...), func(p *plan) bool { return !p.in(e.options.Shard) })
}

// noteOmissions says what the search has not held against the controllers, so that its silence can be weighed.
func (e *explorer) noteOmissions(explored *report.Exploration) {
	for _, s := range e.scenarios {
		if s.oracle == nil {
			continue
		}
		for _, mask := range s.Scenario.Masks {
			s.leaveOut("the scenario masks it", mask)
		}
		s.leaveOut("the runs without a fault were watched no longer; `resync` says that a controller has a slower timer",
			fmt.Sprintf("what is done after %s of silence", s.watchedFor(len(s.stages)-1)))
		for key := range s.leftOut.Range {
			o := key.(omission)
			if o.what = s.secrets.Hide(o.what); len(e.scenarios) > 1 {
				o.what = s.Name + ": " + o.what
			}
			explored.Omit(o.why, o.what)
		}
	}
}

func (e *explorer) size() {
	heavy := e.needOwnPlanes() || slices.ContainsFunc(e.scenarios, func(s *exploredScenario) bool { return e.IsHeavy(s.Scenario) })
	jobs := e.AtOnce(heavy)
	e.serial = heavy || jobs == 1
	e.slots, e.parking, e.reproductions = make(slots, jobs), make(slots, parkedPerJob*jobs), make(slots, max(jobs, batch.RunsPerCore))
	if e.Jobs == 0 {
		e.room = newHeadroom(jobs, heavy)
	}
}

// needOwnPlanes reports whether a fault that was asked for gives its run a control plane of its own.
func (e *explorer) needOwnPlanes() bool {
	return slices.ContainsFunc(e.options.Faults, func(family string) bool {
		return scenario.TraitsOf(family).NeedsOwnPlane || family == upgrade && slices.ContainsFunc(e.scenarios, (*exploredScenario).upgradeNeedsOwnPlane)
	})
}

// runsAreCostly reports whether runs go one at a time or start servers. Only the
// baselines can tell of MySQL, since it is the controller that decides which pods there are.
func (e *explorer) runsAreCostly() bool {
	hadMySQL := func(run verdict.Run) bool { return run.MySQL != "" }
	inContainer := func(rule scenario.Lazy[scenario.PodRule]) bool { return rule.Preview().Runtime == "container" }
	startsServers := func(s *exploredScenario) bool {
		return e.Pool.NeedsOwnPlane(s.Scenario) || slices.ContainsFunc(s.Scenario.Pods, inContainer)
	}
	return e.Jobs == 1 || e.needOwnPlanes() || slices.ContainsFunc(e.report.Runs, hadMySQL) || slices.ContainsFunc(e.scenarios, startsServers)
}

// update changes the progress, and shows it.
func (e *explorer) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	e.Terminal.Exploring(e.progress)
}

// title names a plan among all of the exploration's.
func (e *explorer) title(p *plan) string {
	if len(e.scenarios) == 1 {
		return p.String()
	}
	return p.scenario.Name + ": " + p.String()
}

// warn tells of a plan that could not be judged, under its scenario's first baseline.
func (e *explorer) warn(p *plan, what string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.unjudged++; e.unjudged > mostWarnings {
		return
	}
	message := fmt.Sprintf("%s %s", e.title(p), what)
	first := &e.report.Runs[slices.IndexFunc(e.report.Runs, func(run verdict.Run) bool { return run.File == p.scenario.Scenario.File })]
	first.Warnings = append(first.Warnings, verdict.Warning{Message: message})
	fmt.Fprintf(e.Terminal, "warning: %s\n", message)
}

// fail notes what went wrong outside any run, if anything did.
func (e *explorer) fail(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil {
		e.report.Errors = appendNew(e.report.Errors, err.Error())
	}
}
