package step

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario"
)

// runLink is `partition` and `slow`.
func runLink(ctx context.Context, env *Env, s *Step, link *scenario.Link) error {
	return env.impair(ctx, s, networkFault{
		Fault:  network.Fault{OneWay: link.OneWay, Delay: link.By, SparesAPI: link.SpareAPI},
		target: link.Target, from: link.From, lasts: link.For, whyNot: "no connection used those links",
	})
}

func runPacketLoss(ctx context.Context, env *Env, s *Step, loss *scenario.PacketLoss) error {
	return env.impair(ctx, s, networkFault{
		Fault:  network.Fault{OneWay: loss.OneWay, Loss: loss.Percent},
		target: loss.Target, from: loss.From, lasts: loss.For, whyNot: "too few packets used those links for one to be lost",
	})
}

func runReset(ctx context.Context, env *Env, s *Step, reset *scenario.Reset) error {
	whyNot := "no request on those links had a reply"
	if reset.Nth > 1 {
		whyNot = "those links had fewer requests than `nth`"
	} else if reset.AfterReplies > 0 {
		whyNot = "no connection on those links had more replies than `afterReplies`"
	}
	return env.impair(ctx, s, networkFault{
		Fault:  network.Fault{SparesAPI: reset.SpareAPI, Reset: &network.Reset{Times: reset.Times, AfterReplies: reset.AfterReplies, Nth: reset.Nth, Refuse: reset.Refuse}},
		target: reset.Target, from: reset.From, lasts: reset.For, whyNot: whyNot,
	})
}

// runDNSFault is `dns-fail` and `dns-stale`.
func runDNSFault(ctx context.Context, env *Env, s *Step, dns *scenario.DNSFault) error {
	wanted := networkFault{Fault: network.Fault{DNS: network.FailingDNS}, target: dns.Target, lasts: dns.For, whyNot: "it looked up no name"}
	if dns.Stale {
		wanted.DNS, wanted.whyNot = network.StaleDNS, "it looked up no name whose answer had changed"
	}
	return env.impair(ctx, s, wanted)
}

// networkFault is a fault of the fabric's, whose parties have yet to be found.
type networkFault struct {
	network.Fault
	target scenario.Target
	from   []scenario.Ref
	lasts  time.Duration
	whyNot string
}

func (e *Env) impair(ctx context.Context, s *Step, wanted networkFault) (err error) {
	if wanted.Parties, _, err = e.Parties.targets(ctx, wanted.target); err != nil {
		return err
	}
	for _, ref := range wanted.from {
		from, _, err := e.Parties.resolve(ctx, ref)
		if err != nil {
			return err
		}
		wanted.From = append(wanted.From, from...)
	}
	summary := s.Verb + " " + history.JoinParties(wanted.Parties, ", ")
	others := wanted.From
	if wanted.SparesAPI {
		others = []history.Party{history.PodParty("*")}
	}
	if len(others) > 0 {
		summary += " from " + history.JoinParties(others, ", ")
	}
	f, err := e.beginFault(s, s.Verb, summary, wanted.Parties, others...)
	if err != nil {
		return err
	}
	inForce, err := e.Network.Impair(wanted.Fault)
	if err != nil {
		return err
	}
	f.fired, f.whyNot, f.spent = inForce.Felt, because(wanted.whyNot), inForce.Spent()
	f.undo = func(context.Context) error { return inForce.Heal() }
	e.Faults.endAfter(f, wanted.lasts)
	return nil
}
