package check

import (
	"fmt"

	"github.com/seatrial/seatrial/internal/scenario/expr"
)

const mayBeEmptyAdvice = "if that is expected, add mayBeEmpty: true"

// emptyLoop names a list that the expression went through, and for which the run has never had an object.
func (p *Probe) emptyLoop() string {
	if p.condition.MayBeEmpty {
		return ""
	}
	for _, loop := range p.loops {
		if asked, had := p.world.everHad(loop); asked && !had {
			return describeListing(loop)
		}
	}
	return ""
}

// everHad reports whether a listing has been evaluated, and whether the run has had an object for it.
func (w *world) everHad(listing expr.Listing) (asked, had bool) {
	for call, selection := range w.asked {
		if listing.Covers(call) {
			if asked = true; w.state.everSelected(selection) {
				return true, true
			}
		}
	}
	return asked, false
}

func describeListing(l expr.Listing) string {
	switch {
	case l.Kind == expr.Computed || l.Selector == expr.Computed:
		return "a call of objects()"
	case l.Selector == "":
		return fmt.Sprintf("objects('%s')", l.Kind)
	}
	return fmt.Sprintf("objects('%s', '%s')", l.Kind, l.Selector)
}

// Shown reports whether the condition holds, and not merely for want of an object to judge.
func (p *Probe) Shown() bool {
	if !p.Holds() || p.condition.Check == nil || p.emptyLoop() == "" {
		return p.Holds()
	}
	_, had := p.world.everHad(expr.Listing{Kind: expr.Computed, Selector: expr.Computed})
	return had
}

// Vacuous returns an *Inconclusive if the condition holds, but is not Shown.
func (p *Probe) Vacuous() error {
	if !p.Holds() || p.Shown() {
		return nil
	}
	return &Inconclusive{
		Position: p.condition.Position,
		Message:  fmt.Sprintf("%s: %s never chose an object, so it showed nothing", describe(p.condition), p.emptyLoop()),
		Details:  []string{mayBeEmptyAdvice},
	}
}

// Doubt says which part of the condition's expression has had no object to judge, if any. That is worth a warning.
func (p *Probe) Doubt() string {
	if loop := p.emptyLoop(); loop != "" {
		return fmt.Sprintf("%s: %s never chose an object; %s", describe(p.condition), loop, mayBeEmptyAdvice)
	}
	return ""
}
