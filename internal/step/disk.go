package step

import (
	"context"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runtime/disk"
	"github.com/seatrial/seatrial/internal/scenario"
)

var troubles = map[string]disk.Trouble{scenario.DiskFull: disk.Full, scenario.DiskSlow: disk.Slow, scenario.DiskError: disk.Broken}

// runDisk is `disk-full`, `disk-slow` and `disk-error`.
func runDisk(ctx context.Context, env *Env, s *Step, action *scenario.Disk) error {
	parties, _, err := env.Parties.targets(ctx, action.Target)
	if err != nil {
		return err
	}
	pods := podNames(parties)
	if len(pods) < len(parties) {
		return invalidf("only a pod has disks")
	}
	f, err := env.beginFault(s, s.Verb, s.Verb+" "+history.JoinParties(parties, ", "), parties)
	if err != nil {
		return err
	}
	inForce, err := env.Parties.tenant.Disks().Impair(pods, troubles[action.Verb], action.By)
	if err != nil {
		return err
	}
	f.fired, f.whyNot = inForce.Felt, because("no operation on a volume met it (a stub makes none, and a container's own files are on no volume)")
	f.undo = func(context.Context) error { return inForce.Heal() }
	env.Faults.endAfter(f, action.For)
	return nil
}

// podNames leaves out the parties that are no pods.
func podNames(parties []history.Party) (names []string) {
	for _, party := range parties {
		if name, isPod := party.Pod(); isPod {
			names = append(names, name)
		}
	}
	return names
}
