package explore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/runner"
)

const (
	// quiet is how long a trial that has come to the norm must stay there. What it does later, the next checkpoint sees.
	quiet = 200 * time.Millisecond
	// lastQuiet is the same for the last checkpoint, besides `resync`.
	lastQuiet = 400 * time.Millisecond
	// haste is how long a trial makes no progress before it is a suspect. It still gets the whole of the patience.
	haste = 3 * time.Second
)

// errJudged ends a run that has shown all that it is going to.
var errJudged = errors.New("the trial is over")

// trial is one run of a script.
type trial struct {
	*driver
	subject *subject
	acts    []act
	// suspect, if set, is told when the run seems stuck. The context ends if it goes on after all.
	suspect func(context.Context, *symptom)
	// dwell is how long a control stays at each act, by index, before it is judged there.
	dwell map[int]time.Duration

	// at is the act under way, and began its time.
	at    int
	began time.Time
	armed time.Time
	// from is the last rest that was passed, or -1, and before the state then.
	from   int
	before *outcome.Snapshot
	// waited is how long the cluster stayed busy at each rest, by index.
	waited map[int]time.Duration
	// relent ends the context that suspect was given.
	relent context.CancelFunc
	// excused holds the causes of the run's departures from the norm that no fault is to blame for.
	excused []string
}

// ending is how a trial came out.
type ending struct {
	runner.Result
	fired, excused bool
	// symptom is nil unless something went wrong that may be the controller's doing.
	symptom *symptom
}

func (t *trial) perform(ctx context.Context, p *plan) ending {
	t.driver, t.subject = p.subject.open(ctx, p, p.subject.options, p.subject.ticking), p.subject
	t.catchUp()
	t.from, t.before, t.waited = -1, t.Snapshot(), map[int]time.Duration{}
	var found *symptom
	for i, act := range t.acts {
		t.at, t.began = i, time.Now()
		passed := t.until(func(now time.Time) bool { return now.Sub(t.began) >= t.dwell[i] })
		if passed && act.span != nil {
			passed, found = t.rest(ctx, act)
		} else if passed {
			passed = t.do(act.step, func(now time.Time) { t.watchStep(ctx, act, now) })
		}
		if !passed {
			break
		}
		if t.clear(); act.planted {
			t.armed = t.began
		}
	}
	if found != nil {
		t.end(errJudged)
	}
	result := t.finish()
	if result.Verdict == verdict.Fail {
		found = t.failed(result.Failure)
	}
	return ending{Result: result, fired: t.fired, excused: t.excused != nil, symptom: found}
}

// stuck reports whether the act under way has made no progress, or has gone round
// in circles, for much longer than it took in the baselines.
func (t *trial) stuck(now time.Time, usual time.Duration) bool {
	limit := min(haste, t.subject.patience) + t.subject.resync
	return now.Sub(t.moved) > limit+usual || now.Sub(t.began) > 4*limit+2*usual+t.plan.hold()
}

func (t *trial) raise(ctx context.Context, diagnose func() *symptom) {
	if t.suspect != nil && t.relent == nil && t.fired {
		ctx, t.relent = context.WithCancel(ctx)
		t.suspect(ctx, diagnose())
	}
}

func (t *trial) clear() {
	if t.relent != nil {
		t.relent()
		t.relent = nil
	}
}

func (t *trial) watchStep(ctx context.Context, act act, now time.Time) {
	if act.own >= 0 && waits(act.step) && act.step.Verb != "sleep" && t.stuck(now, t.subject.took[act.own]) && !t.holding() {
		t.raise(ctx, t.unmet)
	}
}

// holding is true while the planted fault is what keeps the controller from its work.
func (t *trial) holding() bool { return t.inForce && t.fired }

// compare sets the run as it is beside the norm of a rest.
func (t *trial) compare(rest act) []outcome.Difference {
	return slices.DeleteFunc(t.subject.norm.Compare(*rest.span, t.before, t.Snapshot()), func(d outcome.Difference) bool {
		return slices.Contains(t.excused, d.Cause)
	})
}

// rest waits at a checkpoint until the run has come to the norm and stays there.
func (t *trial) rest(ctx context.Context, act act) (passed bool, found *symptom) {
	needed := quiet
	if t.at == len(t.acts)-1 {
		needed = lastQuiet + t.subject.resync
	}
	usual := t.subject.busy[act.stage]
	var differences []outcome.Difference
	var compared time.Time
	patientSince := t.began
	t.until(func(now time.Time) bool {
		stuck := t.stuck(now, usual)
		calm := t.still(now) >= needed && len(t.awaited) == 0
		if !calm && !stuck {
			return false
		}
		// Another run may have shown a difference to be chance meanwhile.
		if t.still(now) <= now.Sub(compared) && calm || now.Sub(compared) > time.Second {
			differences, compared = t.compare(act), now
		}
		looping := t.looping(now, 4*lull)
		switch {
		case t.inForce:
			if t.fired || len(differences) == 0 || stuck {
				t.doAdded(t.subject, added{Heal: plantedName})
				patientSince = time.Now()
			}
		case len(differences) == 0 && !looping:
			clear(t.awaited)
			passed = true
		case !stuck:
		case !t.fired:
			t.subject.norm.Excuse(differences)
			for _, d := range differences {
				t.excused = append(t.excused, d.Cause)
			}
			passed = true
		case now.Sub(patientSince) > t.subject.patience+usual || !looping && differences[0].Final:
			found = t.departed(differences, looping)
		default:
			t.raise(ctx, func() *symptom { return t.departed(differences, looping) })
		}
		return passed || found != nil
	})
	if passed {
		t.waited[t.at] = max(0, t.moved.Sub(t.began))
		t.from, t.before = t.at, t.Snapshot()
	}
	return passed, found
}
