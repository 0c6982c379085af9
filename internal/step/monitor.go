package step

import (
	"context"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Monitor judges `always` and `never` beside the steps, so that a violation
// ends the run at once, whatever the current step is waiting for.
type Monitor struct {
	mu         sync.Mutex
	view       *view
	invariants []*check.Invariant
	// awaitRequests lets a violation name the party whose write it was.
	awaitRequests func()
	// closed is set once the last step has ended or an invariant has been broken.
	closed bool
	err    error
}

// StartMonitor begins at the history's end. No step may run before it.
func (e *Env) StartMonitor(always, never []scenario.Lazy[scenario.Condition]) (*Monitor, error) {
	ctx, objects := e.Owner.Context(), e.Objects
	m := &Monitor{view: objects.newView(), awaitRequests: func() { objects.AwaitRequests(ctx) }}
	objects.monitor = m
	if len(always)+len(never) == 0 {
		m.closed = true
		return m, nil
	}
	if _, _, err := m.view.advance(nil); err != nil {
		return m, err
	}
	if err := m.add(always, false, objects.context); err != nil {
		return m, err
	}
	if err := m.add(never, true, objects.context); err != nil {
		return m, err
	}
	if err := m.judge(); err != nil {
		return m, err
	}
	e.Owner.Go(func() {
		if err := m.watch(ctx); err != nil {
			e.Owner.Abort(err)
		}
	})
	return m, nil
}

func (m *Monitor) add(items []scenario.Lazy[scenario.Condition], never bool, context check.Context) error {
	for _, lazy := range items {
		item, err := lazy.Resolve(context.Scope)
		if err != nil {
			return err
		}
		invariant, err := check.NewInvariant(m.view.state, item, never, context)
		if err != nil {
			return err
		}
		m.invariants = append(m.invariants, invariant)
	}
	return nil
}

func (m *Monitor) watch(ctx context.Context) error {
	for {
		m.mu.Lock()
		grown := m.drain()
		closed, err := m.closed, m.err
		m.mu.Unlock()
		if closed {
			return err
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil
		}
	}
}

// drain judges every entry that has been recorded. The caller holds mu.
func (m *Monitor) drain() (grown <-chan struct{}) {
	if m.closed {
		return nil
	}
	_, grown, m.err = m.view.advance(func(entry history.Entry) (bool, error) {
		if entry.Change == nil {
			return false, nil
		}
		for _, invariant := range m.invariants {
			if err := invariant.Observe(entry); err != nil {
				return false, err
			}
		}
		return false, m.judge()
	})
	m.closed = m.err != nil
	return grown
}

func (m *Monitor) judge() error {
	for _, invariant := range m.invariants {
		if !invariant.Broken() {
			continue
		}
		m.awaitRequests()
		if err := invariant.Judge(m.view.log.Entries(), m.view.next-1); err != nil {
			return err
		}
	}
	return nil
}

// rejudge goes on in a new context, once what has happened has been judged in the old.
func (m *Monitor) rejudge(context check.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.drain(); m.closed {
		return m.err
	}
	for _, invariant := range m.invariants {
		if err := invariant.Rejudge(context); err != nil {
			return err
		}
	}
	return m.judge()
}

// Close judges what is left of the history, and nothing after it.
func (m *Monitor) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.drain()
	m.closed = true
	return m.err
}

// Vacuous reports an invariant that never had anything to judge, and warns of
// those that may not have. It follows Close.
func (m *Monitor) Vacuous(warn func(source.Position, string)) error {
	for _, invariant := range m.invariants {
		if err := invariant.Finish(); err != nil {
			return err
		}
		if doubt := invariant.Doubt(); doubt != nil {
			warn(doubt.Position, doubt.Message)
		}
	}
	return nil
}
