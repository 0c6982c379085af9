package explore

import (
	"cmp"
	"slices"
)

// queue holds the plans that have not begun, and gives out the one that promises most.
//
// Each kind of fault in each scenario is a lane, and the lanes take turns, so that a small budget tries some of everything.
// A lane's turn comes sooner if its next plan is a likely one, and if its earlier ones have made the controller do
// something new. A plan waits longer if other faults at the same request have not.
type queue struct {
	waiting []*plan
	// served counts the plans that each lane has given out, and fruitful those that led to new behaviour.
	served, fruitful map[lane]int
	// dull counts the plans at a site that led to none, until one does: it is negative from then on.
	dull map[site]int
}

type lane struct {
	scenario     *exploredScenario
	family, kind string
}

// site is a request or an object, at whatever stage.
type site struct {
	scenario       *exploredScenario
	client, target string
}

func (p *plan) lane() lane {
	if p.second != nil {
		return lane{scenario: p.scenario, family: pair}
	}
	return lane{p.scenario, p.fault.family(), p.fault.kind()}
}

func (p *plan) site() site { return site{p.scenario, p.client, p.target} }

func newQueue() *queue {
	return &queue{served: map[lane]int{}, fruitful: map[lane]int{}, dull: map[site]int{}}
}

func (q *queue) add(p *plan) { q.waiting = append(q.waiting, p) }

// note tells the queue whether a plan has led to behaviour that no baseline has.
func (q *queue) note(p *plan, novel bool) {
	switch at := p.site(); {
	case novel:
		q.fruitful[p.lane()]++
		q.dull[at] = -1
	case q.dull[at] >= 0 && p.target != "":
		q.dull[at]++
	}
}

// wait is how far off a plan's turn is.
func (q *queue) wait(p *plan) float64 {
	const mostDull = 4
	served := float64(q.served[p.lane()])
	turn := served * float64(int(1)<<(p.priority-high))
	return turn * (1 + float64(min(q.dull[p.site()], mostDull))/(2*mostDull)) / (1 + float64(q.fruitful[p.lane()])/max(served, 1))
}

// best returns the index of the plan of the least cost, or -1. A negative cost rules a plan out.
func (q *queue) best(cost func(*plan) float64) (best int, least float64) {
	best = -1
	for i, p := range q.waiting {
		if c := cost(p); c >= 0 && (best < 0 || cmp.Or(cmp.Compare(c, least), cmp.Compare(p.priority, q.waiting[best].priority)) < 0) {
			best, least = i, c
		}
	}
	return best, least
}

// take returns the plan for a new run, or nil. Unless the order is strict, one that a run under way could serve is left to such a run for a while.
func (q *queue) take(strict bool) *plan { return q.takeNear(strict, (*plan).distanceFromStart) }

// takeFor returns a plan that can go on with a run, or nil.
func (q *queue) takeFor(c *course, strict bool) *plan { return q.takeNear(strict, c.distance) }

// takeNear goes by how many stages a run must pass before a plan begins. Unless the order
// is strict, it may give one whose turn has not quite come, since that costs so much less now.
func (q *queue) takeNear(strict bool, distance func(*plan) int) *plan {
	first, least := q.best(q.wait)
	if strict {
		if first < 0 || distance(q.waiting[first]) < 0 {
			return nil
		}
		return q.remove(first)
	}
	const slack = 4
	best, _ := q.best(func(p *plan) float64 {
		if distance := distance(p); distance >= 0 && q.wait(p) <= slack*(least+1) {
			return (q.wait(p) + 1) * float64(1+slack*distance)
		}
		return -1
	})
	return q.remove(best)
}

func (q *queue) remove(index int) *plan {
	if index < 0 {
		return nil
	}
	p := q.waiting[index]
	q.waiting = slices.Delete(q.waiting, index, index+1)
	q.served[p.lane()]++
	return p
}
