package runner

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

func (r *Run) inject(ctx context.Context, s *step, inject *scenario.Inject) error {
	parties, err := r.apiClients(ctx, inject.Controller)
	if err != nil {
		return err
	}
	armed := apiproxy.Fault{Position: s.Position, Parties: parties, Inject: *inject}
	if inject.Fault == apiproxy.Rewind {
		if armed.Revision, err = r.rewindsTo(inject); err != nil {
			return err
		}
	}
	f, err := r.beginFault(s, inject.Fault, inject.String(), parties)
	if err != nil {
		return err
	}
	armed.ID = f.record.ID
	arm := func() {
		f.armed = r.apiFaults.Arm(armed)
		f.undo = func(ctx context.Context) error {
			// A stalled watch must have been offered every change before it can be said not to have fired.
			_, err := r.site.plane.Flush(ctx)
			f.armed.Heal()
			return err
		}
	}
	if inject.Fault == apiproxy.Rewind {
		if err = r.whileDown(ctx, parties, arm); err == nil {
			err = r.awaitStaleList(ctx, f)
		}
	} else {
		arm()
	}
	if err != nil {
		f.missed = f.armed == nil
		return err
	}
	r.endAfter(f, inject.For)
	return nil
}

// listingLimit is ample for a controller to start and fill its cache.
const listingLimit = 10 * time.Second

// awaitStaleList returns once a rewind is in force, so that its `for` does not go on the
// controller's start. One that takes no stale list is reported at the end, as never fired.
func (r *Run) awaitStaleList(ctx context.Context, f *fault) error {
	err := r.follow(ctx, r.view, listingLimit, func(history.Entry) (bool, error) { return f.armed.Fired() > 0, nil })
	if errors.Is(err, errExpired) {
		return nil
	}
	return err
}

// rewindsTo gives the revision of a rewind's view.
func (r *Run) rewindsTo(inject *scenario.Inject) (int64, error) {
	to, err := r.since(inject.To)
	if err != nil || inject.BeforeDeleting.Kind == "" {
		return to.revision, err
	}
	// A controller's delete may only begin the object's end, and it is what came before that matters.
	past, entries, begun := r.newView(), r.history.Entries(), map[int64]bool{}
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
func (r *Run) whileDown(ctx context.Context, parties []history.Party, do func()) error {
	if len(parties) == 0 {
		do()
		return nil
	}
	victim, err := r.process(parties[0])
	if err != nil {
		return err
	}
	if err := victim.Kill(ctx, true); err != nil {
		return err
	}
	if err := r.whileDown(ctx, parties[1:], do); err != nil {
		return err
	}
	return victim.Start(ctx)
}

// apiClients returns the parties that an `inject` step's `controller` stands for.
func (r *Run) apiClients(ctx context.Context, written string) ([]history.Party, error) {
	// A pod need not exist yet: its first requests may be the very ones to hit.
	if name, isPod := history.Party(written).Pod(); isPod {
		return []history.Party{history.PodParty(name)}, nil
	}
	ref := scenario.Ref{Kind: scenario.KindController}
	ref.Name, ref.Replica, _ = strings.Cut(strings.TrimPrefix(written, "controller/"), "/")
	return r.launcher.Resolve(ctx, ref)
}
