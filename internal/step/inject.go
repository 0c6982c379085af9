package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runInject(ctx context.Context, env *Env, s *Step, inject *scenario.Inject) error {
	parties, err := env.Parties.apiClients(ctx, inject.Controller)
	if err != nil {
		return err
	}
	wanted := apiproxy.Fault{Position: s.Position, Parties: parties, Inject: *inject}
	if inject.Fault == apiproxy.Rewind {
		if wanted.Revision, err = rewindsTo(env, inject); err != nil {
			return err
		}
	}
	f, err := env.beginFault(s, inject.Fault, inject.String(), parties)
	if err != nil {
		return err
	}
	wanted.ID = f.record.ID
	var armed *apiproxy.Armed
	arm := func() {
		armed = env.APIFaults.Arm(wanted)
		f.spent, f.firing = armed.Spent(), armed.Firing()
		f.fired = func() (bool, error) { return armed.Fired() > 0, nil }
		f.whyNot = func() (string, []string) { return "", whyNotInjected(env, f, inject) }
		f.undo = func(ctx context.Context) error {
			// A stalled watch must have been offered every change before it can be said not to have fired.
			_, err := env.Objects.plane.Flush(ctx)
			armed.Heal()
			return err
		}
	}
	if inject.Fault != apiproxy.Rewind {
		arm()
	} else if err := env.Parties.whileDown(ctx, parties, arm); err != nil {
		return errors.Join(err, env.Faults.end(ctx, f))
	} else if err := awaitStaleList(ctx, env, armed); err != nil {
		return err
	}
	if env.Faults.endAfter(f, inject.For); inject.Lasts > 0 {
		env.Faults.endAfterFiring(f, inject.Lasts)
	}
	return nil
}

// listingLimit is ample for a controller to start and fill its cache.
const listingLimit = 10 * time.Second

// awaitStaleList returns once a rewind is in force, so that its `for` does not go on the
// controller's start. One that takes no stale list is reported at the end, as never fired.
func awaitStaleList(ctx context.Context, env *Env, armed *apiproxy.Armed) error {
	err := env.Objects.follow(ctx, env.Objects.view, listingLimit, func(history.Entry) (bool, error) { return armed.Fired() > 0, nil })
	if errors.Is(err, errExpired) {
		return nil
	}
	return err
}

// rewindsTo gives the revision of a rewind's view.
func rewindsTo(env *Env, inject *scenario.Inject) (int64, error) {
	to, err := env.Objects.since(inject.To)
	if err != nil || inject.BeforeDeleting.Kind == "" {
		return to.revision, err
	}
	// A controller's delete may only begin the object's end, and it is what came before that matters.
	past, entries, begun := env.Objects.newView(), env.Objects.history.Entries(), map[int64]bool{}
	for _, entry := range entries {
		if entry.Request != nil && entry.Request.Verb == "delete" {
			begun[entry.Request.Revision] = true
		}
	}
	for _, entry := range entries {
		if change := entry.Change; change != nil && change.Revision > to.revision && (change.Type == history.Deleted || begun[change.Revision]) {
			chosen, err := past.state.Choose(inject.BeforeDeleting)
			if err != nil || slices.Contains(chosen, past.state.Get(change.Key)) {
				return change.Revision - 1, err
			}
		}
		past.state.Apply(entry)
	}
	if inject.MayNotFire {
		return to.revision, nil
	}
	return 0, fmt.Errorf("no %s has been deleted since `mark: %s`", inject.BeforeDeleting, inject.To)
}

// whileDown kills the parties, does something, and starts them again.
func (ps *Parties) whileDown(ctx context.Context, parties []history.Party, do func()) error {
	if len(parties) == 0 {
		do()
		return nil
	}
	victim, err := ps.process(parties[0])
	if err != nil {
		return err
	}
	if err := victim.Kill(ctx, true); err != nil {
		return err
	}
	if err := ps.whileDown(ctx, parties[1:], do); err != nil {
		return err
	}
	return victim.Start(ctx)
}

// apiClients returns the parties that an `inject` step's `controller` stands for.
func (ps *Parties) apiClients(ctx context.Context, written string) ([]history.Party, error) {
	// A pod need not exist yet: its first requests may be the very ones to hit.
	if name, isPod := history.Party(written).Pod(); isPod {
		return []history.Party{history.PodParty(name)}, nil
	}
	ref := scenario.Ref{Kind: scenario.KindController}
	ref.Name, ref.Replica, _ = strings.Cut(strings.TrimPrefix(written, "controller/"), "/")
	return ps.controllers().Resolve(ctx, ref)
}

// whyNotInjected shows the requests that came nearest to an API fault that never fired.
func whyNotInjected(env *Env, f *fault, inject *scenario.Inject) []string {
	details := nearest(inject.When, env.Objects.history.Entries()[f.seq:], "the nearest requests after it was armed:")
	if f.expired.Load() {
		return append([]string{fmt.Sprintf("its `for` of %s counts from this step, and ran out; `lasts` counts from the first hit, and `heal` can end it at a later step", inject.For)}, details...)
	}
	return details
}
