package explore

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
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
	// atRest puts the fault after that stage's checkpoint, and not before its steps.
	atRest bool
	// reach is how many stages before that the plan has a step of its own.
	reach int
	// spans makes the fault last through the next stage too, with no checkpoint between.
	spans bool
	// target is what the fault hits, for people: "create secrets a-key".
	target string
	// variant tells apart a planner's plans that have the same kind, client, stage and target.
	variant  int
	priority priority

	// second is another fault, on a request that the first leads to; or nil. Parent is the plan whose trial gave rise to this one.
	second fault
	parent *plan
}

// planID is what a plan is about, in terms that hold in every baseline. Repeats of one request share it.
type planID struct {
	kind, client, target string
	stage, variant       int
	spans, atRest        bool
}

func (p *plan) id() planID {
	return planID{kind: p.fault.kind(), client: p.client, target: p.target, stage: p.stage, variant: p.variant, spans: p.spans, atRest: p.atRest}
}

// in reports whether a plan is a shard's. That depends on its id and not on which
// other plans there are, so shards whose baselines differ still agree on who has it.
func (p *plan) in(shard *report.Shard) bool {
	if shard == nil {
		return true
	}
	id := p.id()
	sum := sha256.Sum256(fmt.Append(nil, p.scenario.Name, id.atRest, id.kind, id.client, id.stage, id.spans, id.variant, id.target))
	return binary.BigEndian.Uint64(sum[:])%uint64(shard.Count) == uint64(shard.Index)
}

var lineNumber = regexp.MustCompile(`\(line \d+\)`)

// key tells a plan from every other, in this exploration and in one that resumes it.
func (p *plan) key() string {
	sum := sha256.Sum256(fmt.Append(nil, p.scenario.Name, p.variant, p.stage, p.selector(), lineNumber.ReplaceAllString(p.String(), "")))
	return hex.EncodeToString(sum[:8])
}

func (p *plan) has(effect effects) bool {
	return p.fault.effects()&effect != 0 || p.second != nil && p.second.effects()&effect != 0
}

func (p *plan) family() string {
	if p.second != nil {
		return pair
	}
	return p.fault.family()
}

func (p *plan) duration() time.Duration { return p.fault.duration(p) }

// selector is zero for a fault that hits the whole client.
func (p *plan) selector() outcome.Selector {
	if f, ok := p.fault.(aimed); ok {
		return f.selector()
	}
	return outcome.Selector{}
}

func (p *plan) launch() scenario.Launch {
	if f, ok := p.fault.(launching); ok {
		return f.launch()
	}
	return scenario.Launch{}
}

// firstStage is the first before which the plan has a step of its own.
func (p *plan) firstStage() int {
	if p.atRest {
		return p.stage + 1 - p.reach
	}
	return p.stage - p.reach
}

// sibling is a plan that a trial of p has given rise to, at the same place.
func (p *plan) sibling(f fault, rank priority) *plan {
	next := *p
	next.fault, next.priority, next.parent = f, rank, p
	return &next
}

// String names the fault and its place in the scenario.
func (p *plan) String() string {
	text := p.fault.describe(p)
	if p.second != nil {
		text += ", then " + p.second.describe(p)
	}
	if p.scenario.needsClient(p.client) {
		return p.client + ": " + text
	}
	return text
}

// tell says what happened, in one sentence.
func (p *plan) tell() string {
	text := p.fault.tell(p)
	if p.second != nil {
		text += "; then " + p.second.tell(p)
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// who is the client, in a sentence.
func (p *plan) who() string {
	if _, isPod := history.Party(p.client).Pod(); isPod {
		return p.client
	} else if p.scenario.needsClient(p.client) {
		return "the controller " + p.client
	}
	return "the controller"
}

// onTarget names a fault that has a selector: "error on update widgets a (match 2)".
func (p *plan) onTarget() string { return p.fault.kind() + " on " + p.countedTarget() }

func (p *plan) countedTarget() string {
	text := p.target
	if nth := p.selector().Nth; nth > 1 {
		text += fmt.Sprintf(" (match %d)", nth)
	}
	return text
}

// atStages names the stages that the fault lasts through: "at apply widget/a (line 6)".
func (p *plan) atStages() string {
	if p.atRest {
		return "after " + p.scenario.place(p.stage)
	}
	text := "at " + p.scenario.place(p.stage)
	if p.spans {
		text += " through " + p.scenario.place(p.stage+1)
	}
	return text
}

// midway names a fault that may come at a moment of a stage: "outage before create secrets a, at apply widget/a (line 6)".
func (p *plan) midway(what string) string {
	if p.selector() != (outcome.Selector{}) {
		what += " before " + p.countedTarget()
	}
	return what + ", " + p.atStages()
}

// justBefore ends a sentence with the plan's moment, if it has one.
func (p *plan) justBefore() string {
	if p.selector() == (outcome.Selector{}) {
		return ""
	}
	return ", just before the controller's request to " + p.target
}

// during is atStages in a sentence.
func (p *plan) during() string {
	if place, isAt := strings.CutPrefix(p.atStages(), "at "); isAt {
		return "during " + place + ","
	}
	return p.atStages() + ","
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

// injectStep is the step for an API fault.
func (p *plan) injectStep(apiFault string, when outcome.Selector) added {
	step := added{Inject: apiFault, Controller: p.scenario.controllerKey(p.client), MayNotFire: true, Name: plantedName}
	if when != (outcome.Selector{}) {
		step.When = &when
	}
	return step
}

// needsClient is false if `controller` can be left out.
func (s *exploredScenario) needsClient(client string) bool {
	return len(s.Scenario.Controllers) != 1 || s.Scenario.Controllers[0].Name != client
}

// controllerKey is a step's `controller` for a client: empty where it can be left out.
func (s *exploredScenario) controllerKey(client string) string {
	if s.needsClient(client) {
		return client
	}
	return ""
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
