package step

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// hitEach gives each party of a step's target a fault of its own, so that `start` and
// `resume` can end it for one and leave the rest.
func hitEach(ctx context.Context, env *Env, s *Step, hit func(party history.Party, f *fault) error) error {
	parties, pods, err := env.Parties.targets(ctx, *s.Traits().Target)
	if err != nil {
		return err
	}
	return hitParties(env, s, parties, pods, hit)
}

// hitParties is [hitEach] for a step that has looked up its target already.
func hitParties(env *Env, s *Step, parties []history.Party, pods []*check.Object, hit func(party history.Party, f *fault) error) error {
	missed := 0
	for i, party := range parties {
		f, err := env.beginFault(s, s.Verb, s.Verb+" "+party.String(), []history.Party{party})
		if err != nil {
			return err
		}
		var uid string
		if len(pods) > 0 {
			uid = pods[i].UID
		}
		f.fired, f.whyNot = env.firedOn(party, f), because(party.String()+" was not running")
		env.Faults.impose(f, uid)
		if err = hit(party, f); errors.Is(err, node.ErrNotRunning) {
			// One of several pods may be unscheduled, or gone since it was chosen.
			f.fired = nil
			f.ending.Do(func() { env.Faults.recordEnd(f) })
			if missed++; missed < len(parties) {
				continue
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// firedOn gives the `fired` of a fault that is about to hit a party. Where that is down already,
// it only counts if it goes on with an earlier fault that put it down. A pod's node answers for itself.
func (e *Env) firedOn(party history.Party, f *fault) func() (bool, error) {
	down := slices.DeleteFunc(e.Faults.inForce(), func(earlier *fault) bool {
		return earlier.state != scenario.KeptDown || !earlier.sharesParty(f)
	})
	switch isDown := e.Parties.controllers().IsDown(party) || party == history.APIServer && len(down) > 0; {
	case !isDown:
		return hasHit
	case f.step.Traits().Keeps != scenario.KeptDown:
		return nil
	}
	return func() (bool, error) { return anyFired(down) }
}

// endOrElse ends those of a target's faults that the step's verb ends. A party that has none, such
// as a controller with `autostart: false`, gets fallback.
func endOrElse(ctx context.Context, env *Env, s *Step, fallback func(process) error) error {
	parties, _, err := env.Parties.targets(ctx, *s.Traits().Target)
	if err != nil {
		return err
	}
	for _, party := range parties {
		ended, err := env.Faults.endWhere(ctx, func(f *fault) bool {
			return f.step.Traits().EndedBy == s.Verb && slices.Contains(f.record.Parties, party)
		})
		if err != nil {
			return err
		}
		if ended > 0 {
			continue
		}
		p, err := env.Parties.process(party)
		if err != nil {
			return err
		}
		if err := fallback(p); err != nil {
			return fmt.Errorf("%s: %w", party, err)
		}
	}
	return nil
}
