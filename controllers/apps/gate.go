package apps

import (
	"context"
	"fmt"
	"slices"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// openGates sets to work the wave's waiting apps that may begin, and reports whether there were any.
func (p *pass) openGates(ctx context.Context) (opened bool, err error) {
	before := p.working()
	err = p.each(ctx, v1.AppWaiting, func(ctx context.Context, app *v1.AppProgress) result {
		open, err := p.gate(ctx, app)
		if open {
			app.State = v1.AppWorking
		}
		return result{err: err}
	})
	progress := p.op.Status.Progress
	if progress == nil {
		return false, err
	}
	// An abort just now has left its apps waiting to be undone.
	aborted := progress.Undo != nil && p.working() == 0
	return p.recall() || aborted || p.working() > before, err
}

func (p *pass) working() (n int) {
	for _, app := range p.op.Status.Progress.Apps {
		if app.State == v1.AppWorking {
			n++
		}
	}
	return n
}

// gate reports whether the app's dependencies are ready at their present specs,
// and otherwise notes the one that it awaits. Steps that start no pod have no gate.
func (p *pass) gate(ctx context.Context, app *v1.AppProgress) (open bool, err error) {
	if applied[p.op.Status.Progress.Step]&(podsPart|replicasPart) == 0 {
		return true, nil
	}
	awaited, err := p.awaitedInCache(ctx, app.Name)
	if awaited == nil && err == nil {
		awaited, err = p.awaited(ctx, app.Name)
	}
	if err != nil {
		return false, err
	}
	app.Awaits = awaited
	return awaited == nil, nil
}

// awaitedInCache returns a dependency that there is no need to ask the API server about.
func (p *pass) awaitedInCache(ctx context.Context, name string) (*v1.Dependency, error) {
	app, err := p.cache.app(ctx, name)
	if app == nil {
		return nil, err
	}
	for _, dependency := range app.Spec.DependsOn {
		if _, known := p.confirmed.Load(dependency); known {
			continue
		}
		s, err := p.cache.standing(ctx, dependency, p.judged(dependency))
		if err != nil || s == unready || (s == outdated && !p.inBatch(dependency)) {
			return &dependency, err
		}
	}
	return nil, nil
}

func (p *pass) awaited(ctx context.Context, name string) (*v1.Dependency, error) {
	app, err := p.server.liveApp(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, dependency := range app.Spec.DependsOn {
		if _, known := p.confirmed.Load(dependency); known {
			continue
		}
		switch s, err := p.server.standing(ctx, dependency, p.judged(dependency)); {
		case err != nil:
			return nil, err
		case s == missing:
			return nil, fatalError{missingDependency(name, dependency)}
		case s == outdated && p.inBatch(dependency):
			p.outdated.Store(dependency.Name, true)
			return &dependency, nil
		case s != ready:
			return &dependency, nil
		}
		p.confirmed.Store(dependency, true)
	}
	p.admitted.Store(name, app)
	return nil, nil
}

// judged is the parts in which a dependency must be up to date. For one in the
// batch that is only what this step applies: nothing else can reach it meanwhile.
func (p *pass) judged(dependency v1.Dependency) parts {
	if p.inBatch(dependency) {
		return applied[p.op.Status.Progress.Step]
	}
	return allParts
}

// recall takes into the wave the awaited apps of the batch whose specs have
// changed since their turn, and reports whether there were any. No other
// operation may update them before this one ends, so to wait would be to wait for ever.
func (p *pass) recall() (recalled bool) {
	progress := p.op.Status.Progress
	for _, app := range slices.Clone(progress.Apps) {
		if app.Awaits == nil || !p.inBatch(*app.Awaits) {
			continue
		}
		name := app.Awaits.Name
		if _, outdated := p.outdated.Load(name); !outdated {
			continue
		}
		if entry := element(&progress.Apps, func(a v1.AppProgress) bool { return a.Name == name }); entry.Name == "" || entry.State == v1.AppDone {
			*entry = v1.AppProgress{Name: name, State: v1.AppWaiting}
			recalled = true
		}
	}
	return recalled
}

// liveApp fails the operation if the App is gone or going.
func (l lookup) liveApp(ctx context.Context, name string) (*v1.App, error) {
	app, err := l.app(ctx, name)
	if err == nil && (app == nil || app.DeletionTimestamp != nil) {
		return nil, fatalError{fmt.Errorf("%s has been deleted", describe(appDependency(name)))}
	}
	return app, err
}
