package step

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runKill(ctx context.Context, env *Env, s *Step, kill *scenario.Kill) error {
	if kill.PowerCut && env.Parties.isNodes(kill.Ref) {
		return switchOff(ctx, env, s, kill.Down, kill.StayDown, env.Parties.tenant.CutPower)
	}
	parties, pods, err := env.Parties.targets(ctx, *s.Traits().Target)
	if err != nil {
		return err
	}
	if kill.PowerCut {
		// All disks go first. Otherwise the last pod could still sync what it hears of the first one's death.
		if err := env.Parties.tenant.Disks().CutPower(podNames(parties)...); err != nil {
			return err
		}
	}
	down := !kill.Traits().Momentary
	return hitParties(env, s, parties, pods, func(party history.Party, f *fault) error {
		victim, err := env.Parties.process(party)
		if err != nil {
			return err
		}
		if !kill.Wipe && !kill.PowerCut {
			err = victim.Kill(ctx, down)
		} else if name, isPod := party.Pod(); isPod {
			err = env.Parties.tenant.Kill(ctx, name, node.KillOptions{Down: down, Wipe: kill.Wipe, PowerCut: kill.PowerCut})
		} else if kill.PowerCut {
			err = invalidf("only a pod has volumes that a power cut could damage; use `kill`")
		} else {
			err = invalidf("only a pod has volumes to wipe")
		}
		switch {
		case err != nil:
			return err
		case down:
			f.undo = victim.Start
			env.Faults.endAfter(f, kill.Down)
		case party == history.APIServer:
			// Nothing else looks after the API server.
			f.undo = victim.Start
			env.Faults.endAfter(f, time.Nanosecond)
		default:
			return env.Faults.end(ctx, f)
		}
		return nil
	})
}
