package explore

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
)

// mostRepeats is how many requests of one verb for one object are planned in a stage, besides the last.
const mostRepeats = 6

// moment is the point in a stage just before one of a client's requests.
type moment struct {
	client string
	// when is as narrow as it must be and no more, so that it still fires once the bug is fixed.
	when outcome.Selector
}

// aim is a request of a baseline's, and how to hit it again.
type aim struct {
	write
	// target is for people: "create secrets a-key".
	target string
	when   outcome.Selector
	// attempts and successes count the requests that when chooses, up to this one.
	attempts, successes int
	// repeated is set if it is not the first of its sort, and last if it is the client's last.
	repeated, last bool
}

// nth gives the selector for one of the requests that the aim chooses.
func (a aim) nth(n int) outcome.Selector {
	when := a.when
	if n > 1 {
		when.Nth = n
	}
	return when
}

func (a aim) moment() moment { return moment{client: a.client, when: a.nth(a.attempts)} }

// aimAt chooses every request of the same verb and resource.
func aimAt(w write, spell func(schema.GroupResource) string) aim {
	a := aim{write: w, when: outcome.Selector{Verb: w.Verb, Resource: path.Join(spell(resourceOf(w.Request)), w.Subresource)}}
	a.target = strings.TrimSpace(a.when.Verb + " " + a.when.Resource + " " + w.glob)
	if w.Verb == "deletecollection" {
		a.when.Verb = "delete"
	}
	return a
}

// aimsAt gives an aim for each of the chosen requests, which are among all.
func (r *trace) aimsAt(chosen, all []write) (aims []aim) {
	for i, w := range chosen {
		a := aimAt(w, r.spell)
		// A slow start may reach into the first stage.
		if slices.ContainsFunc(slices.Concat(all, r.startup.writes, r.startup.reads), func(other write) bool { return w.sameOperation(other) && other.glob != w.glob }) {
			a.when.Name = w.glob
		}
		for _, other := range all {
			if w.sameOperation(other) && other.glob == w.glob && other.seq <= w.seq {
				if a.attempts++; other.Accepted() {
					a.successes++
				}
			}
		}
		a.repeated = slices.ContainsFunc(chosen[:i], func(other write) bool { return w.sameOperation(other) && other.glob == w.glob })
		a.last = !slices.ContainsFunc(chosen[i+1:], func(other write) bool { return other.client == w.client })
		aims = append(aims, a)
	}
	return aims
}

// writesIn aims at the writes of a stage that changed something.
func (r *trace) writesIn(stage stageTrace) []aim {
	return r.aimsAt(distinct(slices.DeleteFunc(slices.Clone(stage.writes), func(w write) bool { return !w.effective })), stage.writes)
}

// moments gives the writes of controllers before which a stage can be held: the first of each sort.
func (s *exploredScenario) moments(r *trace, stage int) []aim {
	if !s.canInterrupt(stage) {
		return nil
	}
	return slices.DeleteFunc(r.writesIn(r.stages[stage]), func(a aim) bool {
		_, isPod := history.Party(a.client).Pod()
		return isPod || a.repeated && !a.last || r.stages[stage].faulted[a.client]
	})
}

// momentPriority puts first the beginning of an operation, its middle and its end.
func momentPriority(index, of int) priority {
	if index == min(1, of-1) || index == of/2 || index == of-1 {
		return high
	}
	return low
}

func (w write) sameOperation(other write) bool {
	return w.client == other.client && w.Verb == other.Verb && w.Subresource == other.Subresource && resourceOf(w.Request) == resourceOf(other.Request)
}

// distinct returns requests without the middle of any long series of alike ones.
func distinct(writes []write) []write {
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
