package clustering

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/klog/v2"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/supervisor"
)

// act carries out a plan. Labels are taken away before the record changes and
// given after it, and the report comes last: so at no revision does a pod bear a
// label that the status denies it, or the status promise a label that is not there.
func (l *loop) act(ctx context.Context, seen observation, p plan) error {
	if err := supervisor.CheckLease(ctx); err != nil {
		return err
	}
	var granted []int
	for i, m := range seen.members {
		interim := p.marks[i]
		if m.exists && interim.role != "" && interim.role != m.marks.role {
			granted = append(granted, i)
			if interim.role = m.marks.role; interim.role == v1.RolePrimary {
				interim.role = ""
			}
		}
		if err := l.view.mark(ctx, i, interim); err != nil {
			return err
		}
	}
	rolledOut := l.view.rolledOut(seen.members)
	if err := l.view.store(ctx, p, len(granted) == 0, rolledOut); err != nil {
		return err
	}
	l.memory = p.memory
	l.Metrics.countPlan(l.key, p, l.view.cluster.Status)
	l.herald.show(l.view.cluster)
	announce := l.announcer(ctx)
	// The events of a change of the record are stored with it, and are the herald's.
	for _, e := range p.events {
		if p.record == seen.record {
			announce(e)
		} else {
			e.log(ctx)
		}
	}

	errs := make([]error, len(seen.members)+1)
	var work sync.WaitGroup
	for i := range seen.members {
		if tasks := p.tasksOf(i); len(tasks) > 0 {
			work.Go(func() { errs[i] = l.perform(ctx, &l.links[i], tasks, announce) })
		}
	}
	work.Go(func() { errs[len(seen.members)] = l.publish(ctx, p, granted, rolledOut) })
	work.Wait()
	if p.opens && errs[p.record.primary] == nil && errs[len(seen.members)] == nil {
		// Writers would otherwise wait while the next pass reads every server.
		label := p.marks[p.record.primary]
		label.role = v1.RolePrimary
		errs = append(errs, l.view.mark(ctx, p.record.primary, label))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}

	for _, i := range p.replace {
		if replaced, err := l.view.replace(ctx, i); err != nil {
			return err
		} else if replaced {
			announce(event{memberReplaced, seen.members[i].name + " restarts with the current spec"})
		}
	}
	for _, i := range p.discard {
		if err := l.view.discard(ctx, i); err != nil {
			return err
		}
		announce(event{memberReplaced, seen.members[i].name + " gets a new volume, as an interrupted clone has spoilt its own"})
	}
	return nil
}

// publish gives pods their new labels, and then reports.
func (l *loop) publish(ctx context.Context, p plan, granted []int, rolledOut bool) error {
	if len(granted) == 0 {
		return nil
	}
	// Writers wait for the primary's.
	slices.SortStableFunc(granted, func(i, j int) int { return falseFirst(i != p.record.primary, j != p.record.primary) })
	for _, i := range granted {
		if err := l.view.mark(ctx, i, p.marks[i]); err != nil {
			return err
		}
	}
	return l.view.store(ctx, p, true, rolledOut)
}

// perform runs one member's tasks until one fails.
func (l *loop) perform(ctx context.Context, to *link, tasks []task, announce func(event)) error {
	for _, t := range tasks {
		if err := supervisor.CheckLease(ctx); err != nil {
			return err
		}
		if t.op == clone {
			to.clone(ctx, t.source, announce)
			return nil
		}
		// To stop a receiver may take as long as it waits for a silent source.
		limited, cancel := context.WithTimeout(ctx, 2*l.FailureTimeout)
		err := t.perform(limited, to.session, l.FailureTimeout)
		cancel()
		if err != nil {
			return fmt.Errorf("%s: %s: %w", to.name, t.op, err)
		}
	}
	return nil
}

func (e event) log(ctx context.Context) { klog.FromContext(ctx).Info(e.reason, "message", e.message) }

// announcer returns a function that publishes events from any goroutine.
func (l *loop) announcer(ctx context.Context) func(event) {
	cluster, events := l.view.cluster, l.Events
	return func(e event) {
		e.log(ctx)
		events.Event(cluster, eventType(e.reason), e.reason, e.message)
	}
}
