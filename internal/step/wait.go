package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runWait(ctx context.Context, env *Env, s *Step, wait *scenario.Wait) error {
	probe, err := env.Objects.await(ctx, wait, func(probe *check.Probe) { warnIfPremature(env, s, probe) })
	if err != nil {
		return err
	}
	if doubt := probe.Doubt(); doubt != "" {
		env.Owner.Warn(s.Position, doubt)
	}
	return env.Objects.bind(wait.Binding, probe.Met())
}

// await returns once a condition has been met. atOnce is told if that took no waiting.
func (o *Objects) await(ctx context.Context, wait *scenario.Wait, atOnce func(*check.Probe)) (*check.Probe, error) {
	// Whatever came before the time was up is judged, however short that time, so there is some to spare.
	const spare = 5 * time.Second
	bounded := o.context
	bounded.Allowance = o.within(wait.Within) + wait.For + spare
	probe, err := check.NewProbe(o.view.state, wait.Condition, bounded)
	if err != nil {
		return nil, err
	}
	until := func(holds bool) observer {
		return func(entry history.Entry) (bool, error) {
			err := probe.Observe(entry)
			return probe.Shown() == holds, err
		}
	}
	explain := func(message string) error {
		o.AwaitRequests(ctx)
		return violated(message, probe.Explain(o.history.Entries(), time.Now())...)
	}

	if !probe.Shown() {
		within := o.within(wait.Within)
		err := o.follow(ctx, o.view, within, until(true))
		if errors.Is(err, errExpired) {
			if err := cmp.Or(probe.Unevaluated(), probe.Vacuous()); err != nil {
				return nil, err
			}
			return nil, explain(fmt.Sprintf("not met within %s", within))
		}
		if err != nil {
			return nil, err
		}
	} else if wait.For == 0 {
		atOnce(probe)
	}

	if wait.For > 0 {
		began := time.Now()
		switch err := o.follow(ctx, o.view, wait.For, until(false)); {
		case err == nil:
			return nil, explain(fmt.Sprintf("held for %.1fs of %s", time.Since(began).Seconds(), wait.For))
		case !errors.Is(err, errExpired):
			return nil, err
		}
	}
	return probe, probe.Unevaluated()
}

// warnIfPremature catches a condition that describes the world from before a
// fault, and so passes whether or not the controller recovers.
func warnIfPremature(env *Env, s *Step, probe *check.Probe) {
	if !env.afterFault || !env.Parties.hasControllers {
		return
	}
	if slices.ContainsFunc(probe.Met(), func(o *check.Object) bool { return o.Revision > env.Objects.context.Disturbed }) {
		return
	}
	if !slices.ContainsFunc(env.Objects.history.Entries()[env.Faults.latest:], isControllerWrite) {
		env.Owner.Warn(s.Position, fmt.Sprintf("%s held before the controller had reacted to the fault; add `changed: true` or `for`, or expect what only recovery brings about", s.action))
	}
}

// isControllerWrite is true of a controller's writes, leases and events aside.
func isControllerWrite(entry history.Entry) bool {
	request := entry.Request
	return request != nil && request.IsWrite() && request.Party.IsController() &&
		request.Resource != "leases" && request.Resource != "events"
}

// Holds reports whether a step is a condition that holds now. It does not wait.
func (e *Env) Holds(ctx context.Context, s *Step) bool {
	switch action := s.action.(type) {
	case *scenario.Wait:
		probe, err := check.NewProbe(e.Objects.view.state, action.Condition, e.Objects.context)
		return err == nil && probe.Shown()
	case *scenario.Chainsaw:
		return action.Op.Repeatable && newChainsawOp(e, s, action, action.Op, 0).run(ctx) == nil
	case *scenario.KUTTL:
		return action.Op.Repeatable && newKUTTLOp(e, s, action).assert(ctx, 0) == nil
	}
	return false
}
