package explore

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/report"
)

// mostReproductions is how many of a group's symptoms are run again, if none replays every time.
const mostReproductions = 4

// group is the symptoms of one scenario that have one cause. But for turn, the explorer's lock guards it.
type group struct {
	scenario *exploredScenario
	causes   []string
	// turn is held by the one member that is being run again.
	turn          slots
	reproductions int
	// finding is set once a member has failed every replay, and racy is the best of those that failed most.
	finding *report.Finding
	racy    *reproduction
	// members are the others that went wrong in this way.
	members []report.Finding
}

// triageResult is what came of running a symptom again.
type triageResult int

const (
	unconfirmed triageResult = iota
	// confirmed says that the symptom, or another of its group, is a finding.
	confirmed
	// notTheFault says that the run goes wrong in this way without the fault too.
	notTheFault
)

func (e *explorer) groupOf(p *plan, found *symptom) *group {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, cause := range found.causes {
		if i := slices.IndexFunc(e.groups, func(g *group) bool { return g.scenario == p.scenario && slices.Contains(g.causes, cause) }); i >= 0 {
			return e.groups[i]
		}
	}
	g := &group{scenario: p.scenario, causes: found.causes, turn: make(slots, 1)}
	e.groups = append(e.groups, g)
	return g
}

// joinFinding adds a symptom to its group, if that has a finding.
func (e *explorer) joinFinding(g *group, p *plan, found *symptom) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if g.finding != nil {
		g.members = append(g.members, e.newFinding(p, found))
	}
	return g.finding != nil
}

// triage runs a symptom again, unless another of its cause has been confirmed or is about to be.
func (e *explorer) triage(ctx context.Context, p *plan, found *symptom, omit map[int]bool) triageResult {
	g := e.groupOf(p, found)
	release, ok := g.turn.await(ctx)
	if !ok {
		return unconfirmed
	}
	defer release()
	if e.joinFinding(g, p, found) {
		return confirmed
	}
	// The member before may have shown that.
	if len(found.differences) > 0 && !found.panicked && p.scenario.oracle.IsChance(found.differences[0]) {
		return notTheFault
	}
	release, ok = e.reproductions.await(ctx)
	if !ok {
		return unconfirmed
	}
	defer release()
	if g.reproductions >= mostReproductions {
		return unconfirmed
	}
	v, err := e.reproduce(ctx, p, found, omit)
	switch {
	case err != nil:
		e.fail(err)
		return unconfirmed
	case v.failed == v.ran:
		e.confirm(g, v)
		return confirmed
	case ctx.Err() != nil:
		return unconfirmed
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	// A panic is a bug, however seldom and for whatever reason it comes.
	if g.reproductions++; v.controlFailed && !found.panicked {
		g.racy = nil
		return notTheFault
	}
	if (v.repeats() || found.panicked) && (g.racy == nil || v.failed > g.racy.failed) {
		g.racy = v
	}
	return unconfirmed
}

func (e *explorer) confirm(g *group, v *reproduction) {
	v.run = v.symptom.run.as(v.run.Run)
	e.publishing.Lock()
	finding, err := e.publish(v)
	e.publishing.Unlock()
	e.fail(err)
	e.Terminal.Found(*finding)
	e.update(func() { g.finding, g.racy, e.progress.Findings = finding, nil, e.progress.Findings+1 })
}

// keepUnconfirmed keeps a symptom that has not been seen again.
func (e *explorer) keepUnconfirmed(p *plan, found *symptom, why string) {
	g, newFinding := e.groupOf(p, found), e.newFinding(p, found)
	newFinding.Summary += why
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.ContainsFunc(g.members, func(f report.Finding) bool { return f.Fault == newFinding.Fault && f.Summary == newFinding.Summary }) {
		g.members = append(g.members, newFinding)
	}
}

// conclude gives the findings once every run has ended. One that fails only some of its replays
// counts unless another finding already shows what it does.
func (e *explorer) conclude() (findings, unrepeated []report.Finding) {
	for _, g := range e.groups {
		if g.racy != nil && !e.isExplained(g) {
			e.confirm(g, g.racy)
		}
		if g.finding == nil {
			unrepeated = append(unrepeated, g.members...)
			continue
		}
		for _, member := range g.members {
			if member.Fault != g.finding.Fault {
				g.finding.Alike = appendNew(g.finding.Alike, member.Fault)
			}
		}
		findings = append(findings, *g.finding)
	}
	return findings, unrepeated
}

func (e *explorer) isExplained(racy *group) bool {
	return slices.ContainsFunc(e.groups, func(g *group) bool {
		return g.scenario == racy.scenario && g.finding != nil && slices.ContainsFunc(racy.racy.symptom.differences, func(d outcome.Difference) bool {
			return slices.Contains(g.causes, d.Cause)
		})
	})
}
