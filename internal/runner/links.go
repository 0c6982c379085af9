package runner

import (
	"context"
	"strings"

	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario"
)

// impair is `partition` and `slow`.
func (r *Run) impair(ctx context.Context, s *step, link *scenario.Link) error {
	parties, err := r.targets(ctx, link.Target)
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
	summary := s.Verb + " " + strings.Join(parties, ", ")
	if len(impairment.From) > 0 {
		summary += " from " + strings.Join(impairment.From, ", ")
	}
	f, err := r.beginFault(s, s.Verb, summary, parties, impairment.From...)
	if err != nil {
		return err
	}
	heal := r.links.Impair(impairment)
	f.undo = func(context.Context) error {
		heal()
		return nil
	}
	r.endAfter(f, link.For)
	return nil
}
