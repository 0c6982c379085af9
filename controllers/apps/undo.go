package apps

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// undo puts one app back. Once the time for that is up, each app gets one more
// attempt and no waiting, so that the operation ends whatever the app does.
func (p *pass) undo(ctx context.Context, progress *v1.AppProgress) result {
	overdue := !time.Now().Before(p.deadline())
	r := p.putBack(ctx, progress, overdue)
	switch {
	case r.err != nil && (overdue || isFatal(r.err)):
		return result{outcome: v1.PhaseFailed, note: r.err.Error()}
	case r.outcome == "" && overdue:
		return result{outcome: v1.PhaseTimedOut, note: fmt.Sprintf("not %s within %s", r.note, p.options.undoTimeout)}
	}
	return r
}

// putBack returns an app that was running to its last good release, and of one
// that was not, removes what this operation created.
func (p *pass) putBack(ctx context.Context, progress *v1.AppProgress, overdue bool) result {
	app, err := p.server.app(ctx, progress.Name)
	if app == nil {
		return noted("deleted meanwhile", true, err)
	}
	w, err := p.server.anyWorkload(ctx, app)
	if err != nil {
		return result{err: err}
	}
	s := p.store(app)
	if p.op.Spec.Type == v1.OperationUpgrade || (w.running() && !s.createdHere(w)) {
		if app.Status.LastGood == nil {
			return noted("left, as it has never been good", true, nil)
		}
		done, err := p.restore(ctx, s)
		return noted("back at its last good release", done, err)
	}

	if w.ready() {
		if user, err := p.runningDependent(ctx, app.Name); user != "" || err != nil {
			return noted("kept, as "+user+" runs and depends on it", true, err)
		}
	}
	done, err := p.takeDown(ctx, progress, s, s.createdHere)
	if overdue && !done && err == nil {
		err = s.removeAll(ctx, s.createdHere, new(corev1.ConfigMap))
	}
	return noted("removed", done, err)
}

func noted(note string, done bool, err error) result {
	r := doneIf(done, err)
	r.note = note
	return r
}

func (p *pass) restore(ctx context.Context, s store) (done bool, err error) {
	good := *s.app.Status.LastGood
	w, err := s.apply(ctx, good)
	if err != nil {
		return false, err
	}
	gone, err := s.remove(ctx, everything, emptyWorkload(otherKind(good.Workload)))
	return gone && w.ready(), err
}

// runningDependent names an app that runs and depends on the given one. Another
// operation may have started it on seeing that this one's app was ready.
func (p *pass) runningDependent(ctx context.Context, name string) (string, error) {
	var dependents v1.AppList
	err := p.cached.List(ctx, &dependents, client.InNamespace(p.op.Namespace), client.MatchingFields{byDependency: describe(appDependency(name))})
	if err != nil {
		return "", fmt.Errorf("list the dependents of %s: %w", name, err)
	}
	for i := range dependents.Items {
		app := &dependents.Items[i]
		if w, err := p.server.anyWorkload(ctx, app); w.running() || err != nil {
			return app.Name, err
		}
	}
	return "", nil
}
