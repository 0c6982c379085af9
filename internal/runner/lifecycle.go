package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// downKinds are the faults that can keep a party from running.
var downKinds = []string{"kill", "wipe", "stop"}

// hitEach gives each party of a target a fault of its own, so that `start` and
// `resume` can end it for one and leave the rest.
func (r *Run) hitEach(ctx context.Context, s *step, target scenario.Target, effect effect, hit func(party history.Party, f *fault) error) error {
	parties, pods, err := r.targets(ctx, target)
	if err != nil {
		return err
	}
	missed := 0
	for i, party := range parties {
		f, err := r.beginFault(s, s.Verb, s.Verb+" "+party.String(), []history.Party{party})
		if err != nil {
			return err
		}
		var uid string
		if len(pods) > 0 {
			uid = pods[i].UID
		}
		r.impose(f, effect, uid)
		if effect != keptDown && !s.chaotic && r.launcher.IsDown(party) {
			r.warn(s.Position, f.record.Summary+": it was not running, so the fault changed nothing")
		}
		if err = hit(party, f); errors.Is(err, node.ErrNotRunning) {
			// One of several pods may be unscheduled, or gone since it was chosen.
			f.missed = true
			f.ending.Do(func() { r.recordEnd(f) })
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

func (r *Run) kill(ctx context.Context, s *step, kill *scenario.Kill) error {
	down, effect := kill.StayDown || kill.Down > 0, passing
	if down || kill.Ref.Kind == scenario.KindAPIServer {
		effect = keptDown
	}
	return r.hitEach(ctx, s, kill.Target, effect, func(party history.Party, f *fault) error {
		victim, err := r.process(party)
		if err != nil {
			return err
		}
		if !kill.Wipe {
			err = victim.Kill(ctx, down)
		} else if name, isPod := party.Pod(); isPod {
			err = r.tenant.Kill(ctx, name, node.KillOptions{Down: down, Wipe: true})
		} else {
			err = invalidf("only a pod has volumes to wipe")
		}
		switch {
		case err != nil:
			return err
		case down:
			f.undo = victim.Start
			r.endAfter(f, kill.Down)
		case party == history.APIServer:
			// Nothing else looks after the API server.
			f.undo = victim.Start
			r.endAfter(f, time.Nanosecond)
		default:
			return r.endFault(ctx, f)
		}
		return nil
	})
}

func (r *Run) stop(ctx context.Context, s *step, stop *scenario.Stop) error {
	if stop.Ref.Kind == scenario.KindTraffic {
		if !slices.ContainsFunc(r.traffic, func(t *trafficStep) bool { return t.clients.Running() }) {
			return invalidf("no traffic is running")
		}
		return r.stopTraffic(ctx)
	}
	return r.hitEach(ctx, s, stop.Target, keptDown, func(party history.Party, f *fault) error {
		victim, err := r.process(party)
		if err != nil {
			return err
		}
		// What is frozen cannot answer SIGTERM, and would sit out its whole grace period.
		if _, err := r.endFaults(ctx, func(earlier *fault) bool { return earlier.effect == keptFrozen && earlier.sharesParty(f) }); err != nil {
			return err
		}
		f.undo = victim.Start
		return victim.Stop(ctx)
	})
}

func (r *Run) start(ctx context.Context, start *scenario.Start) error {
	if start.Ref.Kind == scenario.KindTraffic {
		return r.restartTraffic(ctx)
	}
	return r.reverse(ctx, start.Target, downKinds, func(p process) error { return p.Start(ctx) })
}

func (r *Run) freeze(ctx context.Context, s *step, freeze *scenario.Freeze) error {
	return r.hitEach(ctx, s, freeze.Target, keptFrozen, func(party history.Party, f *fault) error {
		victim, err := r.process(party)
		if err != nil {
			return err
		}
		if err := victim.Freeze(); err != nil {
			return err
		}
		f.undo = func(context.Context) error { return victim.Resume() }
		r.endAfter(f, freeze.For)
		return nil
	})
}

func (r *Run) resume(ctx context.Context, resume *scenario.Resume) error {
	return r.reverse(ctx, resume.Target, []string{"freeze"}, process.Resume)
}

// reverse ends a target's faults of the given kinds. A party that has none, such
// as a controller with `autostart: false`, gets otherwise.
func (r *Run) reverse(ctx context.Context, target scenario.Target, kinds []string, otherwise func(process) error) error {
	parties, _, err := r.targets(ctx, target)
	if err != nil {
		return err
	}
	for _, party := range parties {
		ended, err := r.endFaults(ctx, func(f *fault) bool {
			return slices.Contains(kinds, f.record.Kind) && slices.Contains(f.record.Parties, party)
		})
		if err != nil {
			return err
		}
		if ended > 0 {
			continue
		}
		p, err := r.process(party)
		if err != nil {
			return err
		}
		if err := otherwise(p); err != nil {
			return fmt.Errorf("%s: %w", party, err)
		}
	}
	return nil
}

func (r *Run) unready(ctx context.Context, s *step, unready *scenario.Unready) error {
	return r.hitEach(ctx, s, unready.Target, keptUnready, func(party history.Party, f *fault) error {
		name, isPod := party.Pod()
		if !isPod {
			return invalidf("only a pod has readiness")
		}
		if err := r.tenant.SetUnready(ctx, name, true); err != nil {
			return err
		}
		f.undo = func(ctx context.Context) error { return r.tenant.SetUnready(ctx, name, false) }
		r.endAfter(f, unready.For)
		return nil
	})
}
