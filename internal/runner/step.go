package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// defaultWithin is how long a step waits unless it says otherwise.
const defaultWithin = 30 * time.Second

// step is a scenario's step while it runs.
type step struct {
	scenario.Step
	action scenario.Action
	// revision is etcd's when the step began.
	revision int64
	// chaotic marks a fault that `chaos` chose.
	chaotic bool
}

// Do runs one step. Once a step has failed, or anything else has ended the run,
// it returns that error. Steps run one at a time.
func (r *Run) Do(written scenario.Step) error {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	if r.ctx.Err() == nil {
		if err := r.do(written); err != nil {
			r.abort(err)
		}
	}
	return context.Cause(r.ctx)
}

func (r *Run) do(written scenario.Step) error {
	r.current.Store(&written.Position)
	s, err := r.begin(r.ctx, written)
	if err != nil {
		return locate(err, written.Position, written.Verb)
	}
	record := history.Step{Index: r.steps, Phase: history.Began, Verb: s.Verb, Summary: s.action.String(), Position: s.Position}
	r.steps++
	r.recordStep(record)
	if err = r.handle(r.ctx, s); err != nil {
		err = locate(err, s.Position, record.Summary)
	}
	record.Phase, record.Failed = history.Ended, err != nil
	r.recordStep(record)
	r.afterFault = scenario.IsFault(s.Verb)
	return err
}

func (r *Run) begin(ctx context.Context, written scenario.Step) (*step, error) {
	revision, err := r.catchUp(ctx)
	if err != nil {
		return nil, err
	}
	action, err := written.Action.Resolve(r.scope())
	return &step{Step: written, action: action, revision: revision}, err
}

// scope is what a step's expressions see.
func (r *Run) scope() expr.Scope {
	scope := r.context.Scope
	scope.World = r.view.state.World()
	return scope
}

func (r *Run) recordStep(record history.Step) {
	r.history.Append(history.Entry{Step: &record})
	if r.options.OnStep != nil {
		r.options.OnStep(record)
	}
}

// handle is the table of verbs' handlers.
func (r *Run) handle(ctx context.Context, s *step) error {
	switch action := s.action.(type) {
	case *scenario.Wait:
		return r.wait(ctx, s, action)
	case *scenario.Apply:
		return r.apply(ctx, s, action)
	case *scenario.Patch:
		return r.patch(ctx, s, action)
	case *scenario.Delete:
		return r.delete(ctx, action)
	case *scenario.Settle:
		return r.settle(ctx, action)
	case *scenario.Mark:
		return r.mark(s, action)
	case *scenario.Order:
		return r.order(ctx, action)
	case *scenario.Requests:
		return r.requests(ctx, action)
	case *scenario.Metric:
		return r.metric(ctx, action)
	case *scenario.Log:
		return r.log(ctx, action)
	case *scenario.SQL:
		return r.sql(ctx, s, action)
	case *scenario.Traffic:
		return r.startTraffic(ctx, s, action)
	case *scenario.Run:
		return r.command(ctx, action)
	case *scenario.Sleep:
		return sleep.For(ctx, action.For)
	case *scenario.Kill:
		return r.kill(ctx, s, action)
	case *scenario.Stop:
		return r.stop(ctx, s, action)
	case *scenario.Start:
		return r.start(ctx, action)
	case *scenario.Freeze:
		return r.freeze(ctx, s, action)
	case *scenario.Resume:
		return r.resume(ctx, action)
	case *scenario.Unready:
		return r.unready(ctx, s, action)
	case *scenario.Link:
		return r.impair(ctx, s, action)
	case *scenario.Inject:
		return r.inject(ctx, s, action)
	case *scenario.Heal:
		return r.heal(ctx, action)
	case *scenario.Chaos:
		return r.chaos(ctx, action)
	}
	return fmt.Errorf("no handler for the verb %q", s.Verb)
}

// locate gives an error the place and the summary of the step that it came
// from, unless it has a place of its own.
func locate(err error, at source.Position, summary string) error {
	var violation *check.Violation
	var inconclusive *check.Inconclusive
	var invalid *source.Error
	var unknown *kinds.UnknownError
	switch {
	case errors.As(err, &violation):
		if violation.Position.File == "" {
			return &check.Violation{Position: at, Message: summary + ": " + violation.Message, Details: violation.Details, Seq: violation.Seq}
		}
	case errors.As(err, &inconclusive):
		if inconclusive.Position.File == "" {
			return &check.Inconclusive{Position: at, Message: summary + ": " + inconclusive.Message, Details: inconclusive.Details}
		}
	case errors.As(err, &invalid):
		if invalid.Position.File == "" {
			return at.Errorf("%s: %w", summary, invalid.Cause)
		}
	case errors.As(err, &unknown):
		return at.Errorf("%s: %w", summary, err)
	default:
		return &check.Inconclusive{Position: at, Message: summary + ": " + err.Error()}
	}
	return err
}

// violated fails the step that is running.
func violated(message string, details ...string) error {
	return &check.Violation{Message: message, Details: details}
}

// invalidf reports a mistake in the step that is running.
func invalidf(format string, args ...any) error {
	return source.Position{}.Errorf(format, args...)
}

// within is how long a step waits: what it says, or else a default that allows
// for the controllers' longest timer.
func (r *Run) within(written time.Duration) time.Duration {
	return cmp.Or(written, defaultWithin+r.resync)
}

// choose returns what a reference chooses now, which must be something.
func (r *Run) choose(ref scenario.Ref) ([]*check.Object, error) {
	objects, err := r.view.state.Choose(ref)
	if err == nil && len(objects) == 0 {
		return nil, &nothingChosen{ref: ref}
	}
	return objects, err
}

type nothingChosen struct{ ref scenario.Ref }

func (e *nothingChosen) Error() string { return fmt.Sprintf("there is no %s", e.ref) }

// bind keeps what a step chose under the names that it gives.
func (r *Run) bind(binding scenario.Binding, objects []*check.Object) error {
	if binding == (scenario.Binding{}) {
		return nil
	}
	if binding.As != "" && len(objects) != 1 {
		names := make([]string, len(objects))
		for i, object := range objects {
			names[i] = object.Name
		}
		return fmt.Errorf("as: %s needs one object, and the step chose %d [%s]; asList takes any number", binding.As, len(objects), strings.Join(names, " "))
	}
	contents, err := check.Contents(objects)
	if err != nil {
		return err
	}
	if binding.As != "" {
		r.context.Scope = r.context.Scope.With(binding.As, contents[0])
	}
	if binding.AsList != "" {
		r.context.Scope = r.context.Scope.With(binding.AsList, contents)
	}
	return r.monitor.rejudge(r.context)
}

// disturb records the revision that `changed` counts from, and the step's own writes.
func (r *Run) disturb(revision int64, own ...int64) error {
	r.context.Disturbed, r.context.Own = revision, own
	return r.monitor.rejudge(r.context)
}
