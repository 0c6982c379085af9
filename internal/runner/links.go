package runner

import (
	"context"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario"
)

// impair is `partition` and `slow`.
func (r *Run) impair(ctx context.Context, s *step, link *scenario.Link) error {
	parties, _, err := r.targets(ctx, link.Target)
	if err != nil {
		return err
	}
	impairment := network.Fault{Parties: parties, OneWay: link.OneWay, Delay: link.By}
	for _, ref := range link.From {
		from, _, err := r.parties(ctx, ref)
		if err != nil {
			return err
		}
		impairment.From = append(impairment.From, from...)
	}
	summary := s.Verb + " " + history.JoinParties(parties, ", ")
	if len(impairment.From) > 0 {
		summary += " from " + history.JoinParties(impairment.From, ", ")
	}
	f, err := r.beginFault(s, s.Verb, summary, parties, impairment.From...)
	if err != nil {
		return err
	}
	inForce, err := r.fabric.Impair(impairment)
	if err != nil {
		return err
	}
	if !s.chaotic {
		f.link = inForce
	}
	f.undo = func(context.Context) error { return inForce.Heal() }
	r.endAfter(f, link.For)
	return nil
}

// warnOfIdleLinks names the link faults that no connection met. They are no error,
// as a scenario may cut a link in case it should be used.
func (r *Run) warnOfIdleLinks() error {
	for _, f := range r.faults.list() {
		if f.link == nil {
			continue
		}
		if felt, err := f.link.Felt(); err != nil {
			return err
		} else if !felt {
			r.warn(f.record.Position, f.record.Summary+": no connection used those links, so it changed nothing")
		}
	}
	return nil
}
