package explore

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
)

// priority is how likely a plan is to find something. The lowest value runs first.
type priority int

const (
	high priority = iota + 1
	medium
	low
)

// plan is one fault at one place in a scenario.
type plan struct {
	scenario *exploredScenario
	fault    fault
	// client is a controller's name, or pod/NAME.
	client string
	// stage is the one that the fault disturbs.
	stage int
	// spans makes the fault last through the next stage too, with no checkpoint between.
	spans bool
	// target is what the fault hits, for people: "create secrets a-key".
	target string
	// variant tells apart a planner's plans that have the same kind, client, stage and target.
	variant  int
	priority priority
}

// planID is what a plan is about, in terms that hold in every baseline. Repeats of one request share it.
type planID struct {
	kind, client, target string
	stage, variant       int
	spans                bool
}

func (p *plan) id() planID {
	return planID{kind: p.fault.kind(), client: p.client, target: p.target, stage: p.stage, variant: p.variant, spans: p.spans}
}

// in reports whether a plan is a shard's. That depends on its id and not on which
// other plans there are, so shards whose baselines differ still agree on who has it.
func (p *plan) in(shard *report.Shard) bool {
	if shard == nil {
		return true
	}
	id := p.id()
	sum := sha256.Sum256(fmt.Append(nil, p.scenario.Name, id.kind, id.client, id.stage, id.spans, id.variant, id.target))
	return binary.BigEndian.Uint64(sum[:])%uint64(shard.Count) == uint64(shard.Index)
}

func (p *plan) has(effect effects) bool { return p.fault.effects()&effect != 0 }

func (p *plan) duration() time.Duration { return p.fault.duration(p) }

// String names the fault and its place in the scenario.
func (p *plan) String() string {
	if p.scenario.needsClient(p.client) {
		return p.client + ": " + p.fault.describe(p)
	}
	return p.fault.describe(p)
}

// onTarget names a fault that has a selector: "error on update widgets a (match 2)".
func (p *plan) onTarget() string { return p.fault.kind() + " on " + p.countedTarget() }

func (p *plan) countedTarget() string {
	text := p.target
	if nth := p.fault.selector().Nth; nth > 1 {
		text += fmt.Sprintf(" (match %d)", nth)
	}
	return text
}

// atStages names the stages that the fault lasts through: "at apply widget/a (line 6)".
func (p *plan) atStages() string {
	text := "at " + p.scenario.place(p.stage)
	if p.spans {
		text += " through " + p.scenario.place(p.stage+1)
	}
	return text
}

// stagesDuration is long enough for all that the plan's stages do.
func (p *plan) stagesDuration() time.Duration {
	const least = 600 * time.Millisecond
	busy := p.scenario.busy[p.stage]
	if p.spans {
		busy += p.scenario.busy[p.stage+1]
	}
	return (least + busy + min(busy, time.Second)).Round(100 * time.Millisecond)
}

// injectStep is the step for an API fault, without what it is aimed at.
func (p *plan) injectStep(duration time.Duration) added {
	step := added{Inject: p.fault.kind(), MayNotFire: true, Name: plantedName}
	if p.scenario.needsClient(p.client) {
		step.Controller = p.client
	}
	if duration > 0 {
		step.For = duration.String()
	}
	return step
}

// needsClient is false if `controller` can be left out.
func (s *exploredScenario) needsClient(client string) bool {
	return len(s.Scenario.Controllers) != 1 || s.Scenario.Controllers[0].Name != client
}

// opening is a stage's first disturbance, or else its first step.
func (s *exploredScenario) opening(stage int) scenario.Step {
	steps := s.stepsOf(stage)
	return steps[max(0, slices.IndexFunc(steps, disturbs))]
}

// place names a stage: "apply widget/a (line 6)".
func (s *exploredScenario) place(stage int) string {
	step := s.opening(stage)
	return fmt.Sprintf("%s (line %d)", s.secrets.Hide(step.Action.Preview().String()), step.Position.Line)
}

// canSpan reports whether the next stage's steps could run while the controller
// knows nothing of this one's: the stage only pauses or deletes, and no finalizer
// of the controller's holds anything up.
func (s *exploredScenario) canSpan(r *trace, stage int) bool {
	if stage+1 == len(s.stages) || !slices.ContainsFunc(s.stepsOf(stage+1), disturbs) {
		return false
	}
	finalized := func(c change) bool { return c.Type == history.Deleted && c.client != "" && isTerminating(c.Change) }
	needsController := func(step scenario.Step) bool {
		return waits(step) && !pauses(step) && step.Like() != "delete" && step.Like() != "absent"
	}
	// There is no telling what a command counts on.
	isCommand := func(step scenario.Step) bool { return step.Like() == "run" }
	return !slices.ContainsFunc(r.stages[stage].changes, finalized) &&
		!slices.ContainsFunc(s.stepsOf(stage), needsController) && !slices.ContainsFunc(s.stepsOf(stage+1), isCommand)
}

func (s *exploredScenario) stepsOf(stage int) []scenario.Step {
	return s.Scenario.Steps[s.stages[stage].from:s.stages[stage].to]
}
