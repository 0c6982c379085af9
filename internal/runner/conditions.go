package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// point is a place in the history, as `mark` names it.
type point struct {
	revision int64
	seq      int
	at       time.Time
}

func (r *Run) wait(ctx context.Context, s *step, wait *scenario.Wait) error {
	probe, err := r.await(ctx, wait, func(probe *check.Probe) { r.warnIfPremature(s, probe) })
	if err != nil {
		return err
	}
	return r.bind(wait.Binding, probe.Met())
}

// await returns once a condition has been met. atOnce is told if that took no waiting.
func (r *Run) await(ctx context.Context, wait *scenario.Wait, atOnce func(*check.Probe)) (*check.Probe, error) {
	probe, err := check.NewProbe(r.view.state, wait.Condition, r.context)
	if err != nil {
		return nil, err
	}
	until := func(holds bool) observer {
		return func(entry history.Entry) (bool, error) {
			err := probe.Observe(entry)
			return probe.Holds() == holds, err
		}
	}
	explain := func(message string) error {
		r.awaitRequests(ctx)
		return violated(message, probe.Explain(r.history.Entries(), time.Now())...)
	}

	if !probe.Holds() {
		within := r.within(wait.Within)
		err := r.follow(ctx, r.view, within, until(true))
		if errors.Is(err, errExpired) {
			if err := probe.Unevaluated(); err != nil {
				return nil, err
			}
			return nil, explain(fmt.Sprintf("not met within %s", within))
		}
		if err != nil {
			return nil, err
		}
	} else if wait.For == 0 {
		atOnce(probe)
	}

	if wait.For > 0 {
		began := time.Now()
		switch err := r.follow(ctx, r.view, wait.For, until(false)); {
		case err == nil:
			return nil, explain(fmt.Sprintf("held for %.1fs of %s", time.Since(began).Seconds(), wait.For))
		case !errors.Is(err, errExpired):
			return nil, err
		}
	}
	return probe, probe.Unevaluated()
}

// Holds reports whether a step is a condition that holds now. It neither waits nor decides the run.
func (r *Run) Holds(written scenario.Step) bool {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	s, err := r.begin(r.ctx, written)
	if err != nil {
		return false
	}
	wait, isWait := s.action.(*scenario.Wait)
	if !isWait {
		return false
	}
	probe, err := check.NewProbe(r.view.state, wait.Condition, r.context)
	return err == nil && probe.Holds()
}

// warnIfPremature catches a condition that describes the world from before a
// fault, and so passes whether or not the controller recovers.
func (r *Run) warnIfPremature(s *step, probe *check.Probe) {
	if !r.afterFault || len(r.scenario.Controllers) == 0 {
		return
	}
	if slices.ContainsFunc(probe.Met(), func(o *check.Object) bool { return o.Revision > r.context.Disturbed }) {
		return
	}
	if !slices.ContainsFunc(r.history.Entries()[r.faultedAt:], isControllerWrite) {
		r.warn(s.Position, fmt.Sprintf("%s held before the controller had reacted to the fault; add `changed: true` or `for`, or expect what only recovery brings about", s.action))
	}
}

// isControllerWrite is true of a controller's writes, leases and events aside.
func isControllerWrite(entry history.Entry) bool {
	request := entry.Request
	return request != nil && request.IsWrite() && request.Party.IsController() &&
		request.Resource != "leases" && request.Resource != "events"
}

func (r *Run) settle(ctx context.Context, settle *scenario.Settle) error {
	within := r.within(settle.Within)
	if settle.Within == 0 {
		within += settle.Quiet
	}
	from, deadline := r.view.next, time.Now().Add(within)
	for {
		err := r.follow(ctx, r.view, settle.Quiet, func(entry history.Entry) (bool, error) { return check.Stirs(entry), nil })
		switch {
		case errors.Is(err, errExpired):
			return nil
		case err != nil:
			return err
		case time.Now().After(deadline):
			to := len(r.history.Entries())
			r.awaitRequests(ctx)
			return violated(fmt.Sprintf("did not settle within %s", within), check.Restless(r.history.Entries(), from, to)...)
		}
	}
}

func (r *Run) mark(s *step, mark *scenario.Mark) error {
	r.marks[mark.Name] = point{revision: s.revision, seq: r.view.next, at: time.Now()}
	r.history.Append(history.Entry{Mark: &history.Mark{Name: mark.Name, Revision: s.revision}})
	return nil
}

// since gives a mark's point, or the run's start for no name.
func (r *Run) since(name string) (point, error) {
	if name == "" {
		return r.origin, nil
	}
	marked, known := r.marks[name]
	if !known {
		return point{}, invalidf("no earlier step is `mark: %s`", name)
	}
	return marked, nil
}

func (r *Run) order(ctx context.Context, action *scenario.Order) error {
	start, err := r.since(action.Since)
	if err != nil {
		return err
	}
	replay := r.newView()
	for _, entry := range r.history.Entries() {
		if entry.Change != nil && entry.Change.Revision > start.revision {
			break
		}
		replay.state.Apply(entry)
		replay.next++
	}
	order, err := check.NewOrder(replay.state, action.Conditions, r.context)
	if err != nil {
		return err
	}
	within := r.within(action.Within)
	err = r.follow(ctx, replay, within, func(entry history.Entry) (bool, error) {
		err := order.Observe(r.history.Entries(), entry.Seq)
		return order.Done(), err
	})
	if errors.Is(err, errExpired) {
		return order.Unfinished(r.history.Entries(), time.Now(), within)
	}
	return err
}
