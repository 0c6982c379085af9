package step

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/launcher"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Replacer puts a version in the place of the one that runs, and returns the launcher of its controllers.
type Replacer func(ctx context.Context, version string) (*launcher.Launcher, error)

// installed is the version of the controllers that runs. An upgrade with `when` replaces it beside the steps.
type installed struct {
	replace Replacer

	// mu is held for the whole of an upgrade, so that nothing is done to half of a version.
	mu       sync.RWMutex
	version  string
	launcher *launcher.Launcher
	// upgraded is the entry at which the latest upgrade began, or 0.
	upgraded int
	took     time.Duration
}

// controllers waits for an upgrade that is under way.
func (ps *Parties) controllers() *launcher.Launcher {
	ps.objects.installed.mu.RLock()
	defer ps.objects.installed.mu.RUnlock()
	return ps.objects.installed.launcher
}

func (i *installed) state() (version string, upgraded int) {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return i.version, i.upgraded
}

// timeTaken is that of all upgrades so far, once one that is under way has ended.
func (i *installed) timeTaken() time.Duration {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return i.took
}

// between does a write while no upgrade is under way, which would have it pass no webhook.
func (i *installed) between(write func() error) error {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return write()
}

var errSameVersion = errors.New("the run is at that version already; `startAt` names the one at which it begins")

func runUpgrade(ctx context.Context, env *Env, s *Step, upgrade *scenario.Upgrade) error {
	if version, _ := env.Objects.installed.state(); version == upgrade.To {
		return errSameVersion
	}
	old := env.Parties.controllers()
	if upgrade.When == nil {
		f, err := env.beginFault(s, s.Verb, upgrade.String(), old.Parties())
		if err != nil {
			return err
		}
		f.fired = hasHit
		err = env.upgrade(ctx, f, upgrade.To)
		return cmp.Or(err, env.Faults.end(ctx, f))
	}

	parties, err := env.Parties.apiClients(ctx, upgrade.Controller)
	if err == nil {
		err = knownResource(env, *upgrade.When)
	}
	if err != nil {
		return err
	}
	f, err := env.beginFault(s, s.Verb, upgrade.String(), old.Parties())
	if err != nil {
		return err
	}
	crash := scenario.Inject{Fault: apiproxy.CrashAfter, When: *upgrade.When, Times: 1}
	armed := env.APIFaults.Arm(apiproxy.Fault{
		ID: f.record.ID, Position: s.Position, Parties: parties, Inject: crash, BeforeCrash: func() { env.Parties.controllers().KeepDown() },
	})
	f.spent = armed.Spent()
	f.fired = func() (bool, error) { return armed.Fired() > 0, nil }
	f.whyNot = func() (string, []string) { return "", whyNotInjected(env, f, &crash) }
	f.undo = func(ctx context.Context) error {
		if armed.Heal(); armed.Fired() == 0 {
			return nil
		}
		// Whoever else waits for the fault's end must find the run decided.
		if err := env.upgrade(ctx, f, upgrade.To); err != nil {
			env.Owner.Abort(Locate(err, s.Position, s.String()))
		}
		return nil
	}
	env.Faults.endAfter(f, 0)
	return nil
}

// FinishUpgrades keeps a run from ending in the middle of one.
func (l *Ledger) FinishUpgrades(ctx context.Context) error {
	_, err := l.endWhere(ctx, func(f *fault) bool {
		_, isUpgrade := f.step.action.(*scenario.Upgrade)
		return isUpgrade
	})
	return cmp.Or(err, context.Cause(ctx))
}

// upgrade replaces the controllers, and ends the faults that kept the old ones down or frozen.
func (e *Env) upgrade(ctx context.Context, f *fault, version string) error {
	if err := e.replace(ctx, version); err != nil {
		return err
	}
	_, err := e.Faults.endWhere(ctx, func(other *fault) bool {
		keeps := other.step.Traits().Keeps
		return (keeps == scenario.KeptDown || keeps == scenario.KeptFrozen) &&
			slices.ContainsFunc(other.record.Parties, func(party history.Party) bool { return slices.Contains(f.record.Parties, party) })
	})
	return err
}

func (e *Env) replace(ctx context.Context, version string) error {
	i := e.Objects.installed
	i.mu.Lock()
	defer i.mu.Unlock()
	defer func(began time.Time) { i.took += time.Since(began) }(time.Now())
	if _, err := e.Objects.plane.Sync(ctx); err != nil {
		return err
	}
	i.upgraded = len(e.Objects.history.Entries())
	next, err := i.replace(ctx, version)
	if err == nil {
		i.version, i.launcher = version, next
	}
	return err
}
