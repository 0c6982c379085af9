package explore

import (
	"slices"
)

// readPlanner fails the reads that a controller makes of the API server itself, past its cache.
type readPlanner struct{}

const read = "read"

func (readPlanner) families() []string { return []string{read} }

func (readPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	for stage, recorded := range r.stages {
		// The first read may have found nothing, and to mistake a failure for that does harm only where there is something.
		var chosen []write
		for _, w := range recorded.reads {
			alike := func(other write) bool {
				return w.sameOperation(other) && other.glob == w.glob && other.Accepted() == w.Accepted()
			}
			if (w.Verb == "get" || w.Verb == "list") && !slices.ContainsFunc(chosen, alike) {
				chosen = append(chosen, w)
			}
		}
		for _, a := range r.aimsAt(distinct(chosen), recorded.reads) {
			rank := low
			if a.Accepted() && recorded.reacts(a.client, a.seq) {
				rank = high
			} else if a.Accepted() {
				rank = medium
			}
			plans = append(plans, a.plan(s, stage, failing(read, a.nth(a.attempts)), rank))
		}
	}
	return plans
}
