package explore

import (
	"slices"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/scenario"
)

// mostPerRun bounds the plans that share a run, and so what must be run again if one of them is in doubt.
const mostPerRun = 8

// course is a run that is at a checkpoint, in the baselines' very state, and that a further plan can go on with.
// That spares the plan the controller's start and the stages so far. A symptom in such a run counts
// only once the plan has shown it in a run of its own.
type course struct {
	*driver
	checkpoint int
	// earlier are the plans that it has served.
	earlier []*plan
}

// terms are what plans must have in common to share a run.
type terms struct {
	scenario *exploredScenario
	launch   scenario.Launch
	// unwatched is set if the scenario has `always` or `never`, and the run has not.
	unwatched bool
}

func (p *plan) terms() terms {
	s := p.scenario.Scenario
	return terms{scenario: p.scenario, launch: p.launch(), unwatched: p.has(byUser) && len(s.Always)+len(s.Never) > 0}
}

// shares is false of a plan that needs a run from its start, or leaves one in which a comparison means less.
// The limits of traffic are set for one fault.
func (p *plan) shares() bool {
	_, prepares := p.fault.(preparing)
	return !prepares && !p.has(costly) && !p.launch().Deferred && p.launch().Replicas == 0 && !p.scenario.hasTraffic()
}

// distanceFromStart counts the stages that a new run would pass for nothing.
func (p *plan) distanceFromStart() int {
	if !p.shares() {
		return 0
	}
	return p.firstStage()
}

// distance is how many stages the run would go through before the plan begins. It is negative if the plan cannot go on with it.
func (c *course) distance(p *plan) int {
	last := c.earlier[len(c.earlier)-1]
	if len(c.earlier) >= mostPerRun || p.terms() != last.terms() || !p.shares() || p.firstStage() == 0 || p.has(breaksWatch) && c.backsOff() {
		return -1
	}
	distance := p.entry() - c.standsAt(p)
	// What a user has written may belong to another field manager now, which a later `apply` would feel.
	if last.has(byUser) && (!p.has(byUser) || !p.atRest || distance > 0) {
		return -1
	}
	return distance
}

// backsOff reports whether the controller's present process has had a watch broken.
func (c *course) backsOff() bool {
	for _, p := range slices.Backward(c.earlier) {
		if p.has(restartsClient | breaksWatch) {
			return !p.has(restartsClient)
		}
	}
	return false
}

// entry is the checkpoint just before a plan begins. Its first stage is not the scenario's.
func (p *plan) entry() int { return p.scenario.stages[p.firstStage()-1].checkpoint }

// standsAt is the checkpoint from which the run would go on for a plan. If it has passed the plan's
// entry, that may be an earlier one that has the same state, as after a change that has been set back.
func (c *course) standsAt(p *plan) int {
	for _, earlier := range slices.Backward(p.scenario.alike[c.checkpoint]) {
		if c.checkpoint > p.entry() && earlier <= p.entry() {
			return earlier
		}
	}
	return c.checkpoint
}

// learnAlike notes the checkpoints at which the scenario has come back to an earlier one's state. The start is not
// among those: its plans are for a process that has seen nothing yet.
func (s *exploredScenario) learnAlike(snapshots []*outcome.Snapshot) {
	s.alike = map[int][]int{}
	for later := 2; later < len(snapshots) && s.seesOnlyObjects(); later++ {
		for earlier := 1; earlier < later; earlier++ {
			if len(s.oracle.Compare(outcome.Span{From: earlier, To: earlier}, snapshots[later], snapshots[later])) == 0 {
				s.alike[later] = append(s.alike[later], earlier)
			}
		}
	}
}

// restarted reports whether an earlier plan has put a new process in the controller's place. A nil course has had none.
func (c *course) restarted() bool {
	return c != nil && slices.ContainsFunc(c.earlier, func(p *plan) bool { return p.has(restartsClient) })
}

// isPristine reports whether the run has just the baselines' objects, whatever the plan allowed.
func (t *trial) isPristine(checkpoint int) bool {
	now := t.Snapshot()
	return len(t.scenario.oracle.Compare(outcome.Span{From: checkpoint, To: checkpoint, Restarted: t.course.restarted() || t.plan.has(restartsClient)}, now, now)) == 0
}
