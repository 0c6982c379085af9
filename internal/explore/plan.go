package explore

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/scenario"
)

// kill is the fault that keeps a controller down while a stage's steps run.
const kill = "kill"

// yield is how likely a plan is to find something; lower is likelier.
type yield int

const (
	likely yield = iota
	possible
	unlikely
)

// plan is one fault at one place in a scenario. The zero plan has no fault.
type plan struct {
	subject *subject
	// fault is an API fault, or kill.
	fault string
	// client is a controller's name, or pod/NAME.
	client string
	// stage is the one before whose steps the fault is armed. A rewind comes after it instead.
	stage int
	// spans makes the fault last through the next stage too, with no checkpoint between.
	spans bool

	resource schema.GroupResource
	// when is as narrow as it must be and no more, so that it still fires once the bug is fixed.
	when outcome.Selector
	// since is the stage whose start a rewind goes back to, or else beforeDeleting is in it.
	since          int
	beforeDeleting string

	// target is what the fault hits, for people: "create secrets a-key".
	target string
	yield  yield
}

func (p *plan) family() string {
	if p.fault == apiproxy.CrashAfter || p.fault == kill {
		return crash
	}
	return p.fault
}

// restarts is true of a fault that ends the client's process.
func (p *plan) restarts() bool { return p.family() == crash || p.fault == apiproxy.Rewind }

// String names the fault and its place in the scenario.
func (p *plan) String() string {
	text := p.fault + " on " + p.target
	switch p.fault {
	case kill:
		text = "crash and stay down"
	case apiproxy.Rewind:
		text = "rewind to before " + p.target
	}
	if p.when.Nth > 1 {
		text += fmt.Sprintf(" (match %d)", p.when.Nth)
	}
	if p.subject.needsClient(p.client) {
		text = p.client + ": " + text
	}
	if p.fault == apiproxy.Rewind {
		return text + ", after " + p.subject.place(p.stage)
	}
	if text += ", at " + p.subject.place(p.stage); p.spans {
		text += " through " + p.subject.place(p.stage+1)
	}
	return text
}

// opening is a stage's first disturbance, or else its first step.
func (s *subject) opening(stage int) scenario.Step {
	steps := s.stepsOf(stage)
	return steps[max(0, slices.IndexFunc(steps, disturbs))]
}

// place names a stage: "apply widget/a (line 6)".
func (s *subject) place(stage int) string {
	step := s.opening(stage)
	return fmt.Sprintf("%s (line %d)", step.Action.Preview(), step.Position.Line)
}

// in reports whether a plan is a shard's. That depends on what the plan is about
// and not on which others there are, nor on which repeat of a request it hits, so
// shards whose baselines differ still agree on who has it.
func (p *plan) in(shard *report.Shard) bool {
	if shard == nil {
		return true
	}
	sum := sha256.Sum256(fmt.Append(nil, p.subject.Name, p.fault, p.client, p.stage, p.spans, p.since, p.target))
	return binary.BigEndian.Uint64(sum[:])%uint64(shard.Count) == uint64(shard.Index)
}

// plans derives every plan from the baselines. It has learned from them already.
func (s *subject) plans(baselines []*baseline) []*plan {
	records := make([]*record, len(baselines))
	for i, b := range baselines {
		records[i] = s.read(b)
	}
	var plans []*plan
	for _, derive := range []func(*record) []*plan{s.writePlans, s.downPlans, s.watchPlans, s.rewindPlans} {
		var each [][]*plan
		for _, r := range records {
			each = append(each, derive(r))
		}
		plans = append(plans, merge(each)...)
	}
	return slices.DeleteFunc(plans, func(p *plan) bool {
		// These end by starting the controller, whether or not the scenario wants it running.
		starts := p.fault == kill || p.fault == apiproxy.Rewind
		stages := records[0].stages
		return !s.canSuffer(p) || starts && (stages[p.stage].faulted[p.client] || p.spans && stages[p.stage+1].faulted[p.client])
	})
}

// merge joins the plans of several baselines. The first of a series of alike
// requests is planned if any baseline made it; a later one, only if all did.
func merge(each [][]*plan) (merged []*plan) {
	type identity struct {
		fault, client, target string
		stage, since, repeat  int
		spans                 bool
	}
	var order []identity
	versions := map[identity][]*plan{}
	for _, plans := range each {
		repeats := map[identity]int{}
		for _, p := range plans {
			series := identity{fault: p.fault, client: p.client, target: p.target, stage: p.stage, since: p.since, spans: p.spans}
			id := series
			id.repeat = repeats[series]
			repeats[series]++
			if versions[id] = append(versions[id], p); len(versions[id]) == 1 {
				order = append(order, id)
			}
		}
	}
	taken := map[plan]bool{}
	for _, id := range order {
		// The earliest is the surest to come again.
		p := slices.MinFunc(versions[id], func(a, b *plan) int { return cmp.Compare(a.when.Nth, b.when.Nth) })
		effect := *p
		effect.target, effect.yield = "", 0
		if !taken[effect] && (id.repeat == 0 || len(versions[id]) == len(each)) {
			taken[effect], merged = true, append(merged, p)
		}
	}
	return merged
}

// canSuffer is false of a crash from which the client would not come back, and of one that cannot be aimed again.
func (s *subject) canSuffer(p *plan) bool {
	if name, isPod := history.Party(p.client).Pod(); isPod {
		return p.fault != kill && p.fault != apiproxy.Rewind && !strings.Contains(name, "*")
	}
	for _, controller := range s.Scenario.Controllers {
		if controller.Name == p.client {
			return controller.Spec.Preview().Restart || !p.restarts()
		}
	}
	return false
}

// needsClient is false if `controller` can be left out.
func (s *subject) needsClient(client string) bool {
	return len(s.Scenario.Controllers) != 1 || s.Scenario.Controllers[0].Name != client
}

// prioritise puts likelier plans first, and among equals takes turns between the
// scenarios and the faults, so that a small budget tries some of everything.
func prioritise(plans []*plan) {
	type queue struct {
		subject *subject
		fault   string
		yield   yield
	}
	lengths, turn := map[queue]int{}, map[*plan]int{}
	for _, p := range plans {
		q := queue{p.subject, p.fault, p.yield}
		turn[p] = lengths[q]
		lengths[q]++
	}
	slices.SortStableFunc(plans, func(a, b *plan) int { return cmp.Or(cmp.Compare(a.yield, b.yield), cmp.Compare(turn[a], turn[b])) })
}
