package explore

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/report"
)

// mostInquiries is how many of a group's symptoms are run again, if none replays every time.
const mostInquiries = 4

// group is the symptoms of one scenario that have one cause. But for turn, the explorer's lock guards it.
type group struct {
	subject *subject
	causes  []string
	// turn is held by the one member that is being run again.
	turn      slots
	inquiries int
	// finding is set once a member has failed every replay, and racy is the best of those that failed most.
	finding *report.Finding
	racy    *evidence
	// members are the others that went wrong in this way.
	members []report.Finding
}

// ruling is what an investigation came to.
type ruling int

const (
	unproven ruling = iota
	explained
	doubted
)

func (e *explorer) groupOf(p *plan, found *symptom) *group {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, cause := range found.causes {
		if i := slices.IndexFunc(e.groups, func(g *group) bool { return g.subject == p.subject && slices.Contains(g.causes, cause) }); i >= 0 {
			return e.groups[i]
		}
	}
	g := &group{subject: p.subject, causes: found.causes, turn: make(slots, 1)}
	e.groups = append(e.groups, g)
	return g
}

// explains adds a symptom to its group, if that has a finding.
func (e *explorer) explains(g *group, p *plan, found *symptom) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if g.finding != nil {
		g.members = append(g.members, e.sketch(p, found))
	}
	return g.finding != nil
}

// investigate runs a symptom again, unless another of its cause has been confirmed or is about to be.
func (e *explorer) investigate(ctx context.Context, p *plan, found *symptom, omit map[int]bool) ruling {
	g := e.groupOf(p, found)
	release, ok := g.turn.await(ctx)
	if !ok {
		return unproven
	}
	defer release()
	if e.explains(g, p, found) {
		return explained
	}
	release, ok = e.inquiries.await(ctx)
	if !ok {
		return unproven
	}
	defer release()
	if g.inquiries >= mostInquiries {
		return unproven
	}
	v, err := e.inquire(ctx, p, found, omit)
	switch {
	case err != nil:
		e.fail(err)
		return unproven
	case v.failed == v.ran:
		e.confirm(g, v)
		return explained
	case ctx.Err() != nil:
		return unproven
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if g.inquiries++; v.doubted {
		g.racy = nil
		return doubted
	}
	if v.repeats() && (g.racy == nil || v.failed > g.racy.failed) {
		g.racy = v
	}
	return unproven
}

func (e *explorer) confirm(g *group, v *evidence) {
	finding, err := e.publish(v)
	e.fail(err)
	e.Terminal.Found(*finding)
	e.update(func() { g.finding, g.racy, e.progress.Findings = finding, nil, e.progress.Findings+1 })
}

// setAside keeps a symptom that has not been seen again.
func (e *explorer) setAside(p *plan, found *symptom, why string) {
	g, sketch := e.groupOf(p, found), e.sketch(p, found)
	sketch.Summary += why
	e.mu.Lock()
	defer e.mu.Unlock()
	g.members = append(g.members, sketch)
}

// conclude gives the findings once every run has ended. One that fails only some
// of its replays counts if its scenario has nothing better to show.
func (e *explorer) conclude() (findings, unrepeated []report.Finding) {
	solid := map[*subject]bool{}
	for _, g := range e.groups {
		solid[g.subject] = solid[g.subject] || g.finding != nil
	}
	for _, g := range e.groups {
		if g.racy != nil && !solid[g.subject] {
			e.confirm(g, g.racy)
		}
		if g.finding == nil {
			unrepeated = append(unrepeated, g.members...)
			continue
		}
		for _, member := range g.members {
			if member.Fault != g.finding.Fault {
				g.finding.Alike = append(g.finding.Alike, member.Fault)
			}
		}
		findings = append(findings, *g.finding)
	}
	return findings, unrepeated
}

// slots bounds how many do something at once.
type slots chan struct{}

// await returns the function that gives a slot back, unless ctx ends first.
func (s slots) await(ctx context.Context) (release func(), ok bool) {
	select {
	case s <- struct{}{}:
		return func() { <-s }, true
	case <-ctx.Done():
		return nil, false
	}
}

func (s slots) take() (release func()) {
	release, _ = s.await(context.Background())
	return release
}
