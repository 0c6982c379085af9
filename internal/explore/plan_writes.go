package explore

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/explore/outcome"
)

const (
	// mostRepeats is how many writes of one verb to one object are planned in a stage, besides the last.
	mostRepeats = 6
	// mostSiblings is how many objects whose names differ only in a number are, besides the last.
	mostSiblings = 2
)

// writePlans crashes after, fails, and loses the reply to each write that changed something.
func (s *subject) writePlans(r *record) (plans []*plan) {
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
			add := func(fault string, nth int, y yield) {
				when := when
				if nth > 1 {
					when.Nth = nth
				}
				plans = append(plans, &plan{subject: s, fault: fault, client: w.client, stage: stage, resource: resourceOf(w.Request), when: when, target: target, yield: y})
			}
			repeated := slices.ContainsFunc(worthwhile[:i], func(other write) bool { return w.sameOperation(other) && other.glob == w.glob })
			last := !slices.ContainsFunc(worthwhile[i+1:], func(other write) bool { return other.client == w.client })
			afterCrash, afterError, afterLostReply := yields(w, repeated, last)
			add(apiproxy.CrashAfter, successes, afterCrash)
			add(apiproxy.Error, attempts, afterError)
			add(apiproxy.LoseReply, attempts, afterLostReply)
		}
	}
	return plans
}

// yields goes by where bugs are found: in what a create or a delete leaves half
// done, and in a last write, whose failure no later event makes up for.
func yields(w write, repeated, last bool) (afterCrash, afterError, afterLostReply yield) {
	switch {
	case repeated && last:
		return unlikely, possible, unlikely
	case repeated:
		return unlikely, unlikely, unlikely
	case w.Subresource == "status":
		return possible, possible, unlikely
	case w.Verb == "create":
		return likely, likely, possible
	}
	return likely, likely, unlikely
}

func (w write) sameOperation(other write) bool {
	return w.client == other.client && w.Verb == other.Verb && w.Subresource == other.Subresource && resourceOf(w.Request) == resourceOf(other.Request)
}

var number = regexp.MustCompile(`\d+`)

// distinctWrites returns the effective writes, without the middle of any long series of alike ones.
func distinctWrites(writes []write) []write {
	writes = slices.DeleteFunc(slices.Clone(writes), func(w write) bool { return !w.effective })
	operation := func(w write) string {
		return strings.Join([]string{w.client, w.Verb, w.Group, w.Resource, w.Subresource, ""}, " ")
	}
	writes = thin(writes, mostSiblings,
		func(w write) string { return operation(w) + number.ReplaceAllString(w.glob, "#") },
		func(w write) string { return w.glob })
	return thin(writes, mostRepeats,
		func(w write) string { return operation(w) + w.glob },
		func(w write) int { return w.seq })
}

// thin keeps, of each series, the items of its first few members and of its last.
func thin[T any, M comparable](items []T, first int, series func(T) string, member func(T) M) []T {
	members := map[string][]M{}
	for _, item := range items {
		members[series(item)] = appendNew(members[series(item)], member(item))
	}
	return slices.DeleteFunc(items, func(item T) bool {
		all := members[series(item)]
		i := slices.Index(all, member(item))
		return i >= first && i < len(all)-1
	})
}

// downPlans keeps a controller down through each stage that it reacted to, so
// that it finds the result and hears of no event.
func (s *subject) downPlans(r *record) (plans []*plan) {
	for _, controller := range s.Scenario.Controllers {
		for stage, recorded := range r.stages {
			if !recorded.reacts(controller.Name, 0) {
				continue
			}
			p := plan{subject: s, fault: kill, client: controller.Name, stage: stage}
			if stage == 0 {
				p.yield = unlikely
			}
			if plans = append(plans, new(p)); s.canSpan(r, stage) {
				p.spans, p.yield = true, max(p.yield, possible)
				plans = append(plans, &p)
			}
		}
	}
	return plans
}
