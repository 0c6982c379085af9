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
	f.fired, f.whyNot = inForce.Felt, because("no connection used those links")
	f.undo = func(context.Context) error { return inForce.Heal() }
	env.Faults.endAfter(f, link.For)
	return nil
}
