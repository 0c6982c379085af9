package apps

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// admit begins a pending operation if it is its turn and its plan is sound.
func (p *pass) admit(ctx context.Context) error {
	status := &p.op.Status
	if p.op.Spec.Cancel {
		p.log(v1.StepPlan, "", v1.PhaseCancelled, "")
		p.finish(v1.PhaseCancelled, "cancelled before it began")
		return nil
	}
	ahead, err := p.predecessor(ctx)
	if err != nil {
		return err
	}
	status.Phase, status.Sequence = v1.PhasePending, sequence(p.op)
	if ahead != nil {
		status.Message = "waits for AppOperation " + ahead.Name
		return nil
	}

	waves, err := p.plan(ctx)
	if isFatal(err) {
		p.log(v1.StepPlan, "", v1.PhaseFailed, err.Error())
		p.finish(v1.PhaseFailed, err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	step := v1.Step(p.op.Spec.Type)
	switch p.op.Spec.Type {
	case v1.OperationStop:
		slices.Reverse(waves)
	case v1.OperationRestart:
		step = v1.StepStop
	}
	status.Phase, status.Waves, status.StartedAt = v1.PhaseRunning, waves, new(metav1.NowMicro())
	p.beginStep(step)
	return nil
}

// predecessor returns the latest of the unfinished operations that share an app
// with this one and were created before it.
//
// The cache will do. It has this operation, so it has all the earlier ones, and
// a stale version can only seem to be earlier, or less far on, than it is.
func (p *pass) predecessor(ctx context.Context) (*v1.AppOperation, error) {
	var latest *v1.AppOperation
	for app := range p.batch {
		var sharing v1.AppOperationList
		if err := p.cached.List(ctx, &sharing, client.InNamespace(p.op.Namespace), client.MatchingFields{byApp: app}); err != nil {
			return nil, fmt.Errorf("list the operations on %s: %w", app, err)
		}
		for i := range sharing.Items {
			other := &sharing.Items[i]
			// The clocks of two API servers may disagree, so one that runs is never overtaken.
			ahead := other.Status.Phase == v1.PhaseRunning || byCreation(other, p.op) < 0
			if other.UID != p.op.UID && ahead && (latest == nil || byCreation(other, latest) > 0) {
				latest = other
			}
		}
	}
	return latest, nil
}

// byCreation goes by resource versions where the timestamps, which are in
// whole seconds, are equal. Those are decimal numbers without leading zeros.
func byCreation(a, b *v1.AppOperation) int {
	x, y := sequence(a), sequence(b)
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
}

// sequence is the resource version that an operation had before its status was first written.
func sequence(op *v1.AppOperation) string { return cmp.Or(op.Status.Sequence, op.ResourceVersion) }

// plan returns the waves in the order of a start, or a fatalError that says why the operation cannot be done.
func (p *pass) plan(ctx context.Context) ([][]string, error) {
	var apps v1.AppList
	if err := p.live.List(ctx, &apps, client.InNamespace(p.op.Namespace)); err != nil {
		return nil, fmt.Errorf("list the Apps: %w", err)
	}
	waves, err := planWaves(apps.Items, p.op.Spec.Apps)
	if err != nil {
		return nil, fatalError{err}
	}
	clusters := map[string]bool{}
	for i := range apps.Items {
		if app := &apps.Items[i]; p.batch.Has(app.Name) {
			err = p.checkMember(ctx, app, clusters)
		} else {
			err = p.checkBystander(ctx, app)
		}
		if err != nil {
			return nil, err
		}
	}
	return waves, nil
}

// checkMember adds the MySQL clusters that it finds to exist to known.
func (p *pass) checkMember(ctx context.Context, app *v1.App, known map[string]bool) error {
	for _, dependency := range app.Spec.DependsOn {
		if dependency.Kind != v1.DependencyMySQLCluster || known[dependency.Name] {
			continue
		}
		found, err := p.server.get(ctx, dependency.Name, new(v1.MySQLCluster))
		if err != nil {
			return err
		}
		if !found {
			return fatalError{missingDependency(app.Name, dependency)}
		}
		known[dependency.Name] = true
	}
	if p.op.Spec.Type != v1.OperationUpgrade && p.op.Spec.Type != v1.OperationScale {
		return nil
	}
	w, err := p.server.anyWorkload(ctx, app)
	if err == nil && (!w.running() || app.Status.LastGood == nil) {
		return notStarted(app.Name)
	}
	return err
}

func notStarted(app string) error {
	return fatalError{fmt.Errorf("%s has not been started", app)}
}

// checkBystander refuses a Stop that would pull a dependency from under an app outside the batch.
func (p *pass) checkBystander(ctx context.Context, app *v1.App) error {
	i := slices.IndexFunc(app.Spec.DependsOn, p.inBatch)
	if p.op.Spec.Type != v1.OperationStop || p.op.Spec.Force || i < 0 {
		return nil
	}
	w, err := p.server.anyWorkload(ctx, app)
	if w != nil {
		return fatalError{fmt.Errorf("%s is running and depends on %s; stop it too, or set force", app.Name, app.Spec.DependsOn[i].Name)}
	}
	return err
}

func (p *pass) inBatch(dependency v1.Dependency) bool {
	return dependency.Kind != v1.DependencyMySQLCluster && p.batch.Has(dependency.Name)
}
