package apps

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// appsAtOnce bounds the requests that one operation has in flight.
const appsAtOnce = 16

// advance does the work that the stored status calls for, and changes the
// status to what comes next. It reports whether that calls for more work.
func (p *pass) advance(ctx context.Context) (more bool, err error) {
	p.confirmed.Clear()
	p.outdated.Clear()
	status := &p.op.Status
	switch {
	case status.Progress == nil:
		err = p.admit(ctx)
	case p.op.Spec.Cancel && status.Progress.Undo == nil:
		p.abort(v1.PhaseCancelled, "cancelled")
	default:
		err = p.each(ctx, v1.AppWorking, p.work)
	}
	for status.Progress != nil && !slices.ContainsFunc(status.Progress.Apps, unfinished) {
		p.nextWave()
	}
	if status.Progress != nil && status.Progress.Undo == nil && !time.Now().Before(p.deadline()) {
		p.abort(v1.PhaseTimedOut, fmt.Sprintf("not done within %s: %s", p.timeout(), p.holdUp()))
	}
	if status.Progress == nil {
		return false, err
	}

	more, gateErr := p.openGates(ctx)
	if status.Progress != nil {
		status.Message = fmt.Sprintf("%s, wave %d of %d: %s", status.Progress.Step, status.Progress.Wave+1, len(status.Waves), p.holdUp())
	}
	return more, errors.Join(err, gateErr)
}

func unfinished(app v1.AppProgress) bool { return app.State != v1.AppDone }

// A result is what came of one attempt at one app.
type result struct {
	// outcome is empty unless the step is over for the app.
	outcome v1.Phase
	note    string
	err     error
}

func doneIf(done bool, err error) result {
	if done && err == nil {
		return result{outcome: v1.PhaseSucceeded}
	}
	return result{err: err}
}

// each makes an attempt at all the wave's apps that are in one state, together,
// and then takes note of the results in order. An attempt may change only its own app's progress.
func (p *pass) each(ctx context.Context, state v1.AppState, attempt func(context.Context, *v1.AppProgress) result) error {
	progress := p.op.Status.Progress
	results := make([]*result, len(progress.Apps))
	var group errgroup.Group
	group.SetLimit(appsAtOnce)
	for i := range progress.Apps {
		if app := &progress.Apps[i]; app.State == state {
			group.Go(func() error {
				// The dispatcher cannot catch a panic on this goroutine.
				defer func() {
					if cause := recover(); cause != nil {
						results[i] = &result{err: fmt.Errorf("panic: %v\n%s", cause, debug.Stack())}
					}
				}()
				results[i] = new(attempt(ctx, app))
				return nil
			})
		}
	}
	errs := []error{group.Wait()}

	var fatal error
	for i, r := range results {
		if r == nil {
			continue
		}
		app := &progress.Apps[i]
		app.Error = ""
		switch {
		case r.outcome != "":
			*app = v1.AppProgress{Name: app.Name, State: v1.AppDone}
			p.log(progress.Step, app.Name, r.outcome, r.note)
			if r.outcome != v1.PhaseSucceeded {
				progress.Undo.Incomplete = true
			}
		case r.err != nil:
			line, _, _ := strings.Cut(r.err.Error(), "\n")
			app.Error = shorten(line, maxAppMessage)
			errs = append(errs, r.err)
			if fatal == nil && isFatal(r.err) {
				fatal = r.err
			}
		}
	}
	if fatal != nil {
		p.abort(v1.PhaseFailed, fatal.Error())
		return nil
	}
	return errors.Join(errs...)
}

// backwards reports whether the present step takes status.waves from last to first.
func (p *pass) backwards() bool {
	step := p.op.Status.Progress.Step
	return step == v1.StepUndo || (step == v1.StepStop && p.op.Spec.Type == v1.OperationRestart)
}

func (p *pass) beginStep(step v1.Step) {
	p.op.Status.Progress = &v1.Progress{Step: step}
	if p.backwards() {
		p.beginWave(len(p.op.Status.Waves) - 1)
	} else {
		p.beginWave(0)
	}
}

func (p *pass) beginWave(wave int) {
	progress := p.op.Status.Progress
	progress.Wave, progress.Apps = int32(wave), nil
	for _, name := range p.op.Status.Waves[wave] {
		progress.Apps = append(progress.Apps, v1.AppProgress{Name: name, State: v1.AppWaiting})
	}
}

func (p *pass) nextWave() {
	progress, waves := p.op.Status.Progress, p.op.Status.Waves
	wave := int(progress.Wave) + 1
	if p.backwards() {
		wave = int(progress.Wave) - 1
	}
	switch undo := progress.Undo; {
	case wave >= 0 && wave < len(waves) && (undo == nil || p.undoesAll(undo.Phase)):
		p.beginWave(wave)
	case undo != nil && undo.Incomplete:
		p.finish(undo.Phase, undo.Message+"; not all could be undone, see the log")
	case undo != nil:
		p.finish(undo.Phase, undo.Message)
	case progress.Step == v1.StepStop && p.op.Spec.Type == v1.OperationRestart:
		p.beginStep(v1.StepStart)
	default:
		p.finish(v1.PhaseSucceeded, count(p.batch.Len(), "app")+" in "+count(len(waves), "wave"))
	}
}

// undoesAll is true of a Start that failed, which removes all that it created.
// Otherwise the apps that an operation has finished with stay as they are.
func (p *pass) undoesAll(phase v1.Phase) bool {
	return p.op.Spec.Type == v1.OperationStart && phase != v1.PhaseCancelled
}

// abort ends the operation, after undoing what its step allows.
func (p *pass) abort(phase v1.Phase, message string) {
	progress := p.op.Status.Progress
	var touched []v1.AppProgress
	for _, app := range progress.Apps {
		if unfinished(app) {
			p.log(progress.Step, app.Name, phase, obstacle(progress.Step, app))
		}
		if app.State == v1.AppWorking || (app.State == v1.AppDone && p.undoesAll(phase)) {
			touched = append(touched, v1.AppProgress{Name: app.Name, State: v1.AppWaiting})
		}
	}
	if progress.Step != v1.StepStart && progress.Step != v1.StepUpgrade {
		p.finish(phase, message)
		return
	}
	progress.Step, progress.Apps = v1.StepUndo, touched
	progress.Undo = &v1.Undo{Phase: phase, Message: shorten(message, maxMessage), Since: metav1.NowMicro()}
	if len(touched) == 0 {
		p.nextWave()
	}
}

// holdUp says what the wave is waiting for.
func (p *pass) holdUp() string {
	progress := p.op.Status.Progress
	i := slices.IndexFunc(progress.Apps, func(app v1.AppProgress) bool { return app.Error != "" })
	if i < 0 {
		i = slices.IndexFunc(progress.Apps, unfinished)
	}
	return progress.Apps[i].Name + " " + obstacle(progress.Step, progress.Apps[i])
}

func obstacle(step v1.Step, app v1.AppProgress) string {
	switch {
	case app.Error != "":
		return "failed: " + app.Error
	case app.Awaits != nil:
		return "waits for " + describe(*app.Awaits)
	case app.State == v1.AppWaiting:
		return "has not begun"
	case step == v1.StepStop:
		return "still has pods"
	case step == v1.StepUndo:
		return "is being put back"
	case step == v1.StepApplyConfig || step == v1.StepApplyRules:
		return "is being written"
	}
	return "is not ready"
}
