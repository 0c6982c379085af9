package apps

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// work takes one app as far through the present step as it can go now.
func (p *pass) work(ctx context.Context, app *v1.AppProgress) result {
	switch step := p.op.Status.Progress.Step; step {
	case v1.StepStart, v1.StepUpgrade, v1.StepScale:
		return doneIf(p.rollOut(ctx, app, applied[step]))
	case v1.StepStop:
		return doneIf(p.stop(ctx, app))
	case v1.StepUndo:
		return p.undo(ctx, app)
	default:
		return doneIf(true, p.rewrite(ctx, app.Name, applied[step]))
	}
}

func (p *pass) store(app *v1.App) store { return store{client: p.live, app: app, operation: p.op.UID} }

// rewrite brings the config or the rules up to date. It leaves the workload alone, so no pod restarts.
func (p *pass) rewrite(ctx context.Context, name string, part parts) error {
	app, err := p.server.liveApp(ctx, name)
	if err != nil {
		return err
	}
	s := p.store(app)
	write := s.applyConfig
	if part == rulesPart {
		write = s.applyRules
	}
	if err := write(ctx, app.Spec.Release); err != nil {
		return err
	}
	return s.record(ctx, part, nil)
}

// rollOut applies some parts of the app's spec, and is done when its pods are
// ready. If the spec changes meanwhile, it follows, as soon as the gate allows.
func (p *pass) rollOut(ctx context.Context, progress *v1.AppProgress, changed parts) (done bool, err error) {
	if busy, err := p.rollingInCache(ctx, progress, changed); busy || err != nil {
		return false, err
	}
	server := p.server
	if progress.Generation != 0 {
		// The app is probably ready, and its dependents wait for each request.
		server = server.together(ctx, progress.Name, new(v1.App), new(appsv1.Deployment), new(appsv1.StatefulSet))
	}
	app, err := p.toRollOut(ctx, server, progress)
	if app == nil {
		return false, err
	}
	w, err := p.written(ctx, server, progress, app, changed)
	if err != nil || !w.ready() {
		return false, err
	}

	s := p.store(app)
	if changed == allParts {
		if err := retire(ctx, server, s, w); err != nil {
			return false, err
		}
	} else if _, ending, err := p.server.pods(ctx, app.Name); err != nil || ending > 0 {
		// A workload's status leaves out the pods that are still ending.
		return false, err
	}
	if err := s.record(ctx, changed, w); err != nil {
		return false, err
	}
	p.confirmed.Store(appDependency(app.Name), true)
	return true, nil
}

// toRollOut returns the App at a spec that has passed the gate, or nil while its present one cannot.
func (p *pass) toRollOut(ctx context.Context, server lookup, progress *v1.AppProgress) (*v1.App, error) {
	if app, ok := p.admitted.LoadAndDelete(progress.Name); ok {
		return app.(*v1.App), nil
	}
	app, err := server.liveApp(ctx, progress.Name)
	if err != nil || progress.Generation == app.Generation {
		return app, err
	}
	// This also meets an app whose gate opened for an earlier leader, or at an earlier spec.
	if open, err := p.gate(ctx, progress); !open {
		return nil, err
	}
	admitted, _ := p.admitted.LoadAndDelete(progress.Name)
	return admitted.(*v1.App), nil
}

// rollingInCache reports whether the cache shows that there is only waiting to do.
func (p *pass) rollingInCache(ctx context.Context, progress *v1.AppProgress, changed parts) (bool, error) {
	app, err := p.cache.app(ctx, progress.Name)
	if app == nil || app.Generation != progress.Generation {
		return false, err
	}
	w, err := p.cache.workload(ctx, app, workloadFor(app, changed))
	return w.running() && !w.ready(), err
}

// workloadFor is the kind that a step works on. A Scale keeps the one that runs.
func workloadFor(app *v1.App, changed parts) v1.WorkloadKind {
	if changed&podsPart == 0 && app.Status.LastGood != nil {
		return app.Status.LastGood.Workload
	}
	return app.Spec.Workload
}

// written returns the app's workload, once the step has written it from the present spec.
func (p *pass) written(ctx context.Context, server lookup, progress *v1.AppProgress, app *v1.App, changed parts) (w *workload, err error) {
	if progress.Generation == app.Generation || changed != allParts {
		if w, err = server.workload(ctx, app, workloadFor(app, changed)); err != nil {
			return nil, err
		}
	}
	switch s := p.store(app); {
	case w.running() && progress.Generation == app.Generation:
		return w, nil
	case changed == allParts:
		cached, cacheErr := p.cache.anyWorkload(ctx, app)
		s.fresh = progress.Generation == 0 && cached == nil && cacheErr == nil
		w, err = s.apply(ctx, app.Spec.Release)
	case w.running() && app.Status.LastGood != nil:
		err = s.update(ctx, w.Object, func() { shapeReplicas(w.Object, app.Spec.Release) })
		w = summarize(w.Object)
	default:
		err = notStarted(app.Name)
	}
	if err == nil {
		progress.Generation = app.Generation
	}
	return w, err
}

// retire removes the workload of the other kind, now that w is ready to replace it.
func retire(ctx context.Context, server lookup, s store, w *workload) error {
	old, err := server.workload(ctx, s.app, otherKind(w.kind))
	if !old.running() {
		return err
	}
	// The app ran before this operation, so w is not something to remove if it fails.
	if !s.createdHere(old) {
		if err := s.update(ctx, w.Object, func() { delete(w.GetAnnotations(), annotationCreatedBy) }); err != nil {
			return err
		}
	}
	return s.removeAll(ctx, everything, emptyWorkload(old.kind))
}

// stop removes the app's objects, and is done when its pods are gone.
func (p *pass) stop(ctx context.Context, progress *v1.AppProgress) (done bool, err error) {
	if busy, err := p.endingInCache(ctx, progress); busy || err != nil {
		return false, err
	}
	app, err := p.server.app(ctx, progress.Name)
	if err != nil {
		return false, err
	}
	if app == nil {
		// The garbage collector does the rest.
		pods, _, err := p.server.pods(ctx, progress.Name)
		return pods == 0, err
	}
	return p.takeDown(ctx, progress, p.store(app), everything)
}

// endingInCache reports whether the cache shows a workload that the step has deleted and that has yet to go.
func (p *pass) endingInCache(ctx context.Context, progress *v1.AppProgress) (bool, error) {
	app, err := p.cache.app(ctx, progress.Name)
	if app == nil || progress.Generation == 0 {
		return false, err
	}
	w, err := p.cache.anyWorkload(ctx, app)
	return w != nil && !w.running(), err
}

// takeDown keeps the ConfigMap for as long as a pod may read it.
func (p *pass) takeDown(ctx context.Context, progress *v1.AppProgress, s store, chosen choice) (done bool, err error) {
	gone, err := s.removeServing(ctx, chosen)
	if err != nil {
		return false, err
	}
	progress.Generation = s.app.Generation
	if !gone {
		return false, nil
	}
	if pods, _, err := p.server.pods(ctx, s.app.Name); err != nil || pods > 0 {
		return false, err
	}
	return true, s.removeAll(ctx, chosen, new(corev1.ConfigMap))
}
