package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/runner"
)

const (
	// quiet is how long a trial that has come to the expected state must stay there. What it does later, the next checkpoint sees.
	quiet = 200 * time.Millisecond
	// lastQuiet is the same for the last checkpoint, besides `resync`.
	lastQuiet = 400 * time.Millisecond
	// stuckAfter is how long a trial makes no progress before it counts as stuck. It still gets the whole of the patience.
	stuckAfter = 3 * time.Second
)

// errJudged ends a run that has shown all that it is going to.
var errJudged = errors.New("the trial is over")

// trial is one run of a script.
type trial struct {
	*driver
	scenario *exploredScenario
	plan     *plan
	ops      []scriptOp
	// onStuck, if set, is told when the run seems stuck. The context ends if it goes on after all.
	onStuck func(context.Context, *symptom)
	// delays is how long a control stays at each op, by index, before it is judged there.
	delays map[int]time.Duration

	// at is the op under way, and began its time.
	at    int
	began time.Time
	armed time.Time
	// from is the last checkpoint that was passed, or -1, and before the state then.
	from   int
	before *outcome.Snapshot
	// waited is how long the cluster stayed busy at each checkpoint, by index.
	waited map[int]time.Duration
	// cancelStuck ends the context that onStuck was given.
	cancelStuck context.CancelFunc
	// ignored holds the causes of the run's differences from the baselines that no fault is to blame for.
	ignored []string
	// compared is how many entries the history had at the latest comparison with the baselines.
	compared int
	// result is set once the run is over.
	result *runner.Result
}

// trialResult is how a trial came out.
type trialResult struct {
	runner.Result
	fired, ignored bool
	// symptom is nil unless something went wrong that may be the controller's doing.
	symptom *symptom
}

func (t *trial) perform(ctx context.Context, p *plan) trialResult {
	t.scenario, t.plan = p.scenario, p
	setting, err := p.setting()
	// A control has no upgrade, and so runs the current version throughout.
	upgrades := p.has(changesVersion) && slices.ContainsFunc(t.ops, func(op scriptOp) bool { return op.planted })
	if err == nil && !upgrades {
		setting.StartAt = p.scenario.Scenario.StartAt
	}
	t.driver = p.scenario.open(ctx, cmp.Or(setting, p.scenario.Scenario), p.scenario.options, p.scenario.periodic)
	if err != nil {
		t.end(err)
	}
	t.catchUp()
	t.from, t.before, t.waited = -1, t.Snapshot(), map[int]time.Duration{}
	var found *symptom
	for i, op := range t.ops {
		t.at, t.began = i, time.Now()
		passed := t.until(func(now time.Time) bool { return now.Sub(t.began) >= t.delays[i] })
		switch {
		case !passed:
		case isCheckpoint(op) && upgrades && t.restsBeforeUpgrade(op):
			// An upgrade that is still armed waits for a request which the older version does not make.
			passed = !t.inForce
		case isCheckpoint(op):
			passed, found = t.awaitCheckpoint(ctx, op)
		case op.planted:
			passed = t.plant(p, op.step)
		default:
			passed = t.do(op.step, func(now time.Time) { t.watchStep(ctx, op, now) })
		}
		if !passed {
			break
		}
		if t.clearStuck(); op.planted {
			t.armed = t.began
		}
	}
	felt := !p.has(hitsPods) || t.run.HasFired(plantedName)
	if found != nil {
		t.end(errJudged)
	}
	result := t.finish()
	t.result = &result
	if result.Verdict == verdict.Fail {
		found = t.failed(result.Failure)
	}
	return trialResult{Result: result, fired: t.fired && felt, ignored: t.ignored != nil, symptom: found}
}

// stuck reports whether the op under way has made no progress, or has gone round
// in circles, for much longer than it took in the baselines.
func (t *trial) stuck(now time.Time, usual time.Duration) bool {
	limit := min(stuckAfter, t.scenario.patience) + t.scenario.resync
	return now.Sub(t.lastProgress) > limit+usual || now.Sub(t.began) > 4*limit+2*usual+t.plan.duration()
}

func (t *trial) reportStuck(ctx context.Context, diagnose func() *symptom) {
	if t.onStuck != nil && t.cancelStuck == nil && t.fired {
		ctx, t.cancelStuck = context.WithCancel(ctx)
		t.onStuck(ctx, diagnose())
	}
}

func (t *trial) clearStuck() {
	if t.cancelStuck != nil {
		t.cancelStuck()
		t.cancelStuck = nil
	}
}

func (t *trial) watchStep(ctx context.Context, op scriptOp, now time.Time) {
	if op.own >= 0 && waits(op.step) && op.step.Verb != "sleep" && t.stuck(now, t.scenario.took[op.own]) && !t.holding() {
		t.reportStuck(ctx, t.unmet)
	}
}

// holding is true while the planted fault is what keeps the controller from its work.
func (t *trial) holding() bool { return t.inForce && t.fired }

// compare sets the run as it is beside the baselines at a checkpoint.
func (t *trial) compare(checkpoint scriptOp) []outcome.Difference {
	t.compared = t.next
	span := *checkpoint.span
	if span.Upgrade != nil {
		span.Upgrade = &outcome.Upgrade{After: span.Upgrade.After, Inherited: cmp.Or(t.inherited, t.before)}
	}
	return slices.DeleteFunc(t.scenario.oracle.Compare(span, t.before, t.Snapshot()), func(d outcome.Difference) bool {
		return slices.Contains(t.ignored, d.Cause)
	})
}

// restsBeforeUpgrade waits at a checkpoint until an older version has come to rest, in a
// state of which the baselines say nothing. It is false once that has been upgraded.
func (t *trial) restsBeforeUpgrade(op scriptOp) bool {
	t.until(func(now time.Time) bool {
		return t.fired || t.quietFor(now) >= baselineQuiet+t.scenario.resync || t.stuck(now, t.scenario.busy[op.stage])
	})
	if !t.fired {
		t.passCheckpoint()
	}
	return !t.fired
}

func (t *trial) passCheckpoint() {
	t.waited[t.at] = max(0, t.lastProgress.Sub(t.began))
	t.from, t.before = t.at, t.Snapshot()
}

// awaitCheckpoint waits at a checkpoint until the run has come to the expected state and stays there.
func (t *trial) awaitCheckpoint(ctx context.Context, op scriptOp) (passed bool, found *symptom) {
	needed := quiet
	if t.at == len(t.ops)-1 {
		needed = lastQuiet + t.scenario.resync
	}
	usual := t.scenario.busy[op.stage]
	var differences []outcome.Difference
	var compared time.Time
	patientSince := t.began
	t.until(func(now time.Time) bool {
		stuck := t.stuck(now, usual)
		calm := t.quietFor(now) >= needed && len(t.awaited) == 0
		if !calm && !stuck {
			return false
		}
		// Another run may have shown a difference to be chance meanwhile.
		if t.quietFor(now) <= now.Sub(compared) && calm || now.Sub(compared) > time.Second {
			differences, compared = t.compare(op), now
		}
		looping := t.looping(now, 4*loopGap)
		switch {
		case t.inForce && t.plan.has(hitsPods):
			patientSince = now
		case t.inForce:
			if t.fired || len(differences) == 0 || stuck {
				t.doAdded(t.scenario, added{Heal: plantedName})
				patientSince = time.Now()
			}
		case len(differences) == 0 && !looping:
			clear(t.awaited)
			passed = true
		case !stuck:
		case !t.fired:
			t.scenario.oracle.Ignore(differences)
			for _, d := range differences {
				t.ignored = append(t.ignored, d.Cause)
			}
			passed = true
		case now.Sub(patientSince) > t.scenario.patience+usual || !looping && differences[0].Irreversible:
			found = t.diverged(differences, looping)
		default:
			t.reportStuck(ctx, func() *symptom { return t.diverged(differences, looping) })
		}
		return passed || found != nil
	})
	if passed {
		t.passCheckpoint()
	}
	return passed, found
}
