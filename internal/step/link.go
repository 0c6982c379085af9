package step

import (
	"context"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario"
)

// runLink is `partition` and `slow`.
func runLink(ctx context.Context, env *Env, s *Step, link *scenario.Link) error {
	parties, _, err := env.Parties.targets(ctx, link.Target)
	if err != nil {
		return err
	}
	impairment := network.Fault{Parties: parties, OneWay: link.OneWay, Delay: link.By}
	for _, ref := range link.From {
		from, _, err := env.Parties.resolve(ctx, ref)
		if err != nil {
			return err
		}
		impairment.From = append(impairment.From, from...)
	}
	summary := s.Verb + " " + history.JoinParties(parties, ", ")
	if len(impairment.From) > 0 {
		summary += " from " + history.JoinParties(impairment.From, ", ")
	}
	f, err := env.beginFault(s, s.Verb, summary, parties, impairment.From...)
	if err != nil {
		return err
	}
	inForce, err := env.Network.Impair(impairment)
	if err != nil {
		return err
	}
	if !s.fromChaos {
		f.link = inForce
	}
	f.undo = func(context.Context) error { return inForce.Heal() }
	env.Faults.endAfter(f, link.For)
	return nil
}

// WarnOfIdleLinks names the link faults that no connection met. They are no error,
// as a scenario may cut a link in case it should be used.
func (l *Ledger) WarnOfIdleLinks() error {
	for _, f := range l.list() {
		if f.link == nil {
			continue
		}
		if felt, err := f.link.Felt(); err != nil {
			return err
		} else if !felt {
			l.owner.Warn(f.record.Position, f.record.Summary+": no connection used those links, so it changed nothing")
		}
	}
	return nil
}
