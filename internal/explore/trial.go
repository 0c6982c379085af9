package explore

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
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

// trial is one run of a script, or the part of a run that is one plan's.
type trial struct {
	*driver
	scenario *exploredScenario
	plan     *plan
	ops      script
	// course, if set, is the run to go on with.
	course *course
	// successor, if set, may give a plan that is to go on with the run once this one is done.
	successor func(*course) *plan
	// onStuck, if set, is told when the run seems stuck. The context ends if it goes on after all.
	onStuck func(context.Context, *symptom)
	// atRest, if set, is called at the end of each rest.
	atRest func()
	// lingers is how long a control stays at its last op before it is judged there.
	lingers time.Duration

	// at is the op under way, and began its time.
	at    int
	began time.Time
	// armed is the time of the first planted step, and first its entry. Latest is the entry of the latest.
	armed         time.Time
	first, latest int
	plantings     []*planting
	// from is the last checkpoint that was passed, or -1, and before the state then.
	from   int
	before *outcome.Snapshot
	// rested is the state at the latest rest, and objected says whether the controller had raised a warning by then.
	rested   *outcome.Snapshot
	objected bool
	// waited is how long the cluster stayed busy at each checkpoint, by index.
	waited map[int]time.Duration
	// cancelStuck ends the context that onStuck was given, and wasStuck says that there has been one.
	cancelStuck context.CancelFunc
	wasStuck    bool
	// excused is set if it was stuck in a way that cannot be held against the controller.
	excused bool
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
	// judged is set if the trial has shown what it could, though its run was not taken to the scenario's end.
	judged bool
	// next is the plan that is to go on with course, which is then still open.
	next   *plan
	course *course
}

// begin opens the run, or takes over the course's, and returns the first op to do.
func (t *trial) begin(ctx context.Context, p *plan) (start int) {
	t.scenario, t.plan, t.from, t.waited = p.scenario, p, -1, map[int]time.Duration{}
	if t.course == nil {
		t.driver = p.scenario.open(ctx, p.setting(t.ops), p.scenario.options, p.scenario.periodic)
	} else {
		t.driver = t.course.driver
		t.tie(ctx)
		t.disturbed, t.planted = false, map[int]*planting{}
		t.from = slices.IndexFunc(t.ops, func(op scriptOp) bool { return isCheckpoint(op) && op.span.To == t.course.standsAt(p) })
	}
	t.catchUp()
	t.before = t.Snapshot()
	return t.from + 1
}

func (t *trial) perform(ctx context.Context, p *plan) (end trialResult) {
	for t.at = t.begin(ctx, p); t.step(ctx, &end) && t.at < len(t.ops)-1; t.at++ {
		t.clearStuck()
	}
	if end.symptom == nil {
		t.clearStuck()
	}
	end.fired, end.ignored, end.judged = t.fired(), t.ignored != nil, end.judged || t.excused
	if end.next != nil {
		return end
	}
	if end.symptom != nil || end.judged {
		t.end(errJudged)
	}
	end.Result = t.finish()
	t.result = &end.Result
	if op := t.ops[t.at]; op.planted && end.Failure != nil && strings.HasSuffix(end.Failure.Message, " was rejected") {
		// To refuse what a user asks for is one of the right answers.
		end.fired, end.judged, t.objected = true, true, true
		p.scenario.leaveOut("the API server or a webhook rejected it", p.target)
	} else if end.Verdict == verdict.Fail && t.gaveUpStarting() {
		end.judged = true
		p.scenario.leaveOut("the controller exited while it was still starting, as it may", p.String())
	} else if end.Verdict == verdict.Fail {
		end.symptom = t.failed(end.Failure)
	}
	return end
}

// step does the op under way, and reports whether the trial goes on.
func (t *trial) step(ctx context.Context, end *trialResult) (goesOn bool) {
	op := t.ops[t.at]
	t.began = time.Now()
	switch {
	case op.cast == controlOnly:
		return true
	case t.at == len(t.ops)-1 && !t.until(func(now time.Time) bool { return now.Sub(t.began) >= t.lingers }):
		return false
	case op.rest:
		goesOn, end.symptom = t.awaitRest(op)
		end.judged = goesOn && t.at == len(t.ops)-1
		return goesOn
	case isCheckpoint(op) && t.plan.has(changesVersion) && t.hasPlanted(0) && t.restsBeforeUpgrade(op):
		// An upgrade that is still armed waits for a request which the older version does not make.
		return len(t.inForce()) == 0
	case isCheckpoint(op):
		return t.judgeCheckpoint(ctx, op, end)
	case op.planted:
		goesOn = t.doPlanted(op)
		// A moment that has not come leaves the plan nothing to do.
		end.judged = goesOn && op.step.Verb == "await" && !t.hasFired(op.step.Action.Preview().(*scenario.Await).Name)
		return goesOn && !end.judged
	}
	return t.do(op.step, func(now time.Time) { t.watchStep(ctx, op, now) })
}

func (t *trial) doPlanted(op scriptOp) (passed bool) {
	if t.catchUp(); t.armed.IsZero() {
		t.armed, t.first = t.began, t.next
	}
	t.latest = t.next
	p := &planting{step: op.step, scripted: t.ops.heals(op.step.Name)}
	if op.step.Traits().IsFault() {
		t.plantings = append(t.plantings, p)
	}
	passed = t.plant(p)
	t.disturbed = t.disturbed || passed && (op.step.Traits().Effect == scenario.Writes || t.plan.has(hitsPods) && op.step.Name == plantedName)
	return passed
}

// hasPlanted reports whether the script has a planted step from an index on.
func (t *trial) hasPlanted(from int) bool {
	return slices.ContainsFunc(t.ops[from:], func(op scriptOp) bool { return op.planted })
}

// poll asks the run about the faults whose effect the history does not show.
func (t *trial) poll() {
	for _, p := range t.plantings {
		if !p.fired && p.isSilent() && t.run.HasFired(p.step.Name) {
			p.fired, t.disturbed = true, true
		}
	}
}

// fired reports whether all of the plan has taken effect.
func (t *trial) fired() bool {
	t.poll()
	return t.disturbed && !slices.ContainsFunc(t.plantings, func(p *planting) bool { return !p.fired })
}

func (t *trial) hasFired(name string) bool {
	return slices.ContainsFunc(t.plantings, func(p *planting) bool { return p.fired && p.step.Name == name })
}

// inForce gives the plan's faults that are, and that it is for the trial to end.
func (t *trial) inForce() []*planting {
	return slices.DeleteFunc(slices.Clone(t.plantings), func(p *planting) bool { return p.open == 0 || p.scripted || p.step.Name == "" })
}

// holding is true while a planted fault is what keeps the controller from its work.
func (t *trial) holding() bool {
	return slices.ContainsFunc(t.inForce(), func(p *planting) bool { return p.fired })
}

// since gives the history from the plan's first step on.
func (t *trial) since() []history.Entry {
	entries, _ := t.run.Since(t.first)
	return entries
}

// stuck reports whether the op under way has made no progress, or has gone round
// in circles, for much longer than it took in the baselines.
func (t *trial) stuck(now time.Time, usual time.Duration) bool {
	limit := min(stuckAfter, t.scenario.patience) + t.scenario.resync
	return now.Sub(t.lastProgress) > limit+usual || now.Sub(t.began) > 4*limit+2*usual+t.plan.duration()
}

func (t *trial) reportStuck(ctx context.Context, diagnose func() *symptom) {
	if t.disturbed && t.mayAwaitPods() {
		t.scenario.leaveOut(string(outcome.Unready), t.plan.String())
		t.excused = true
		t.end(errJudged)
		return
	}
	if t.onStuck != nil && t.cancelStuck == nil && t.disturbed {
		ctx, t.cancelStuck = context.WithCancel(ctx)
		t.wasStuck = true
		t.onStuck(ctx, diagnose())
	}
}

// mayAwaitPods reports whether the controller may only be waiting for pods that the scenario never lets be ready.
func (t *trial) mayAwaitPods() bool {
	s, op := t.scenario, t.ops[t.at]
	at := s.stages[op.stage].checkpoint
	return t.plan.has(byUser) && s.oracle.RestsUnready(at) || s.oracle.AwaitsFirstPods(at, t.Snapshot())
}

func (t *trial) clearStuck() {
	if t.cancelStuck != nil && t.run.Err() == nil {
		t.cancelStuck()
		t.cancelStuck = nil
	}
}

func (t *trial) watchStep(ctx context.Context, op scriptOp, now time.Time) {
	if op.own >= 0 && waits(op.step) && op.step.Verb != "sleep" && t.stuck(now, t.scenario.took[op.own]) {
		if t.poll(); !t.holding() {
			t.reportStuck(ctx, t.unmet)
		}
	}
}
