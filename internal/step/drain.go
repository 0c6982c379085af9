package step

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/scenario"
)

// runDrain cordons all its nodes before it evicts anything, so that no pod moves from one to the next.
func runDrain(ctx context.Context, env *Env, s *Step, drain *scenario.Drain) error {
	tenant := env.Parties.tenant
	var names []string
	var lifetimes []context.Context
	err := hitNodes(ctx, env, s, func(name string, f *fault) error {
		cordoned, stop := context.WithCancel(env.Owner.Context())
		names, lifetimes = append(names, name), append(lifetimes, cordoned)
		// Its end undoes nothing while another drain holds the node, but its evictions stop.
		env.Owner.Go(func() {
			defer stop()
			select {
			case <-f.ended:
			case <-cordoned.Done():
			}
		})
		f.undo = func(ctx context.Context) error {
			stop()
			return tenant.Cordon(ctx, name, false)
		}
		return tenant.Cordon(ctx, name, true)
	})
	if err != nil {
		return err
	}
	if drain.Wait && !s.scheduled {
		err = awaitDrain(ctx, env, names, drain)
	} else {
		for i, name := range names {
			env.Owner.Go(func() { tenant.Drain(lifetimes[i], name) })
		}
	}
	for _, f := range env.Faults.faultsOf(s) {
		env.Faults.endAfter(f, drain.For)
	}
	return err
}

func awaitDrain(ctx context.Context, env *Env, names []string, drain *scenario.Drain) error {
	within := env.Objects.within(drain.Within)
	limited, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	left := make([][]string, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() { left[i] = env.Parties.tenant.Drain(limited, name) })
	}
	group.Wait()
	if details := slices.Concat(left...); len(details) > 0 && ctx.Err() == nil {
		return violated(fmt.Sprintf("not drained within %s", within), details...)
	}
	return context.Cause(ctx)
}
