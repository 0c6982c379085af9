package explore

import (
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
)

const (
	// mostRepeats is how many writes of one verb to one object are planned in a stage, besides the last.
	mostRepeats = 6
	// failures is how often in a row a request is made to fail. An event that is on
	// its way makes up for the first, and so hides a controller that does not retry.
	failures = 3
)

// writePlanner crashes after, fails, and loses the reply to each write that changed something.
type writePlanner struct{}

func (writePlanner) families() []string { return []string{crash, apiproxy.Error, apiproxy.LoseReply} }

func (writePlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for stage, recorded := range r.stages {
		worthwhile := distinctWrites(recorded.writes)
		for i, w := range worthwhile {
			when := outcome.Selector{Verb: w.Verb, Resource: path.Join(r.spell(resourceOf(w.Request)), w.Subresource)}
			target := strings.TrimSpace(when.Verb + " " + when.Resource + " " + w.glob)
			if w.Verb == "deletecollection" {
				when.Verb = "delete"
			}
			alike := slices.DeleteFunc(slices.Clone(recorded.writes), func(other write) bool { return !w.sameOperation(other) })
			if slices.ContainsFunc(alike, func(other write) bool { return other.glob != w.glob }) {
				when.Name = w.glob
			}
			attempts, successes := 0, 0
			for _, other := range alike {
				if other.glob == w.glob && other.seq <= w.seq {
					if attempts++; other.Accepted() {
						successes++
					}
				}
			}
			add := func(kind string, nth int, rank priority) {
				when := when
				if nth > 1 {
					when.Nth = nth
				}
				f := writeFault{apiFault: kind, resource: resourceOf(w.Request), when: when}
				plans = append(plans, &plan{scenario: s, fault: f, client: w.client, stage: stage, target: target, priority: rank})
			}
			repeated := slices.ContainsFunc(worthwhile[:i], func(other write) bool { return w.sameOperation(other) && other.glob == w.glob })
			last := !slices.ContainsFunc(worthwhile[i+1:], func(other write) bool { return other.client == w.client })
			afterCrash, afterError, afterLostReply := writePriorities(w, repeated, last)
			add(apiproxy.CrashAfter, successes, afterCrash)
			add(apiproxy.Error, attempts, afterError)
			add(apiproxy.LoseReply, attempts, afterLostReply)
		}
	}
	return plans
}

// writePriorities goes by where bugs are found: in what a create or a delete leaves half
// done, and in a last write, whose failure no later event makes up for.
func writePriorities(w write, repeated, last bool) (afterCrash, afterError, afterLostReply priority) {
	switch {
	case repeated && last:
		return low, medium, low
	case repeated:
		return low, low, low
	case w.Subresource == "status":
		return medium, medium, low
	case w.Verb == "create":
		return high, high, medium
	}
	return high, high, low
}

func (w write) sameOperation(other write) bool {
	return w.client == other.client && w.Verb == other.Verb && w.Subresource == other.Subresource && resourceOf(w.Request) == resourceOf(other.Request)
}

// distinctWrites returns the effective writes, without the middle of any long series of alike ones.
func distinctWrites(writes []write) []write {
	writes = slices.DeleteFunc(slices.Clone(writes), func(w write) bool { return !w.effective })
	operation := func(w write) string {
		return strings.Join([]string{w.client, w.Verb, w.Group, w.Resource, w.Subresource, ""}, " ")
	}
	writes = dropMiddle(writes, mostSiblings,
		func(w write) string { return operation(w) + number.ReplaceAllString(w.glob, "#") },
		func(w write) string { return w.glob })
	return dropMiddle(writes, mostRepeats,
		func(w write) string { return operation(w) + w.glob },
		func(w write) int { return w.seq })
}

// writeFault is an API fault on one write.
type writeFault struct {
	apiFault string
	resource schema.GroupResource
	// when is as narrow as it must be and no more, so that it still fires once the bug is fixed.
	when outcome.Selector
}

func (f writeFault) kind() string { return f.apiFault }

func (f writeFault) family() string {
	if f.apiFault == apiproxy.CrashAfter {
		return crash
	}
	return f.apiFault
}

func (f writeFault) effects() effects {
	if f.apiFault == apiproxy.CrashAfter {
		return restartsClient
	}
	return failsWrite
}

func (f writeFault) selector() outcome.Selector { return f.when }

func (writeFault) describe(p *plan) string { return p.onTarget() + ", " + p.atStages() }

func (f writeFault) duration(p *plan) time.Duration {
	if f.apiFault == apiproxy.Error {
		return p.stagesDuration()
	}
	return 0
}

func (f writeFault) edits(p *plan, duration time.Duration) []edit {
	step := p.injectStep(duration)
	step.When = &f.when
	if f.apiFault == apiproxy.Error {
		step.Times = failures
	}
	return []edit{{stage: p.stage, step: step, planted: true}}
}

func (writeFault) fires(event *history.Fault) bool { return event.Phase == history.Fired }

func (writeFault) brokenWatch() (schema.GroupResource, bool) { return schema.GroupResource{}, false }

// narrate says nothing, since the line of the write tells what happened to it.
func (writeFault) narrate(*history.Fault) string { return "" }
