package runner

import (
	"context"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// monitor judges `always` and `never` beside the steps, so that a violation
// ends the run at once, whatever the current step is waiting for.
type monitor struct {
	mu         sync.Mutex
	view       *view
	invariants []*check.Invariant
	// awaitRequests lets a violation name the party whose write it was.
	awaitRequests func()
	// closed is set once the last step has ended or an invariant has been broken.
	closed bool
	err    error
}

// startMonitor begins at the history's end.
func (r *Run) startMonitor() error {
	m := &monitor{view: r.newView(), awaitRequests: func() { r.awaitRequests(r.ctx) }}
	r.monitor = m
	if len(r.scenario.Always)+len(r.scenario.Never) == 0 {
		m.closed = true
		return nil
	}
	if _, _, err := m.view.advance(nil); err != nil {
		return err
	}
	if err := m.add(r.scenario.Always, false, r.context); err != nil {
		return err
	}
	if err := m.add(r.scenario.Never, true, r.context); err != nil {
		return err
	}
	if err := m.judge(); err != nil {
		return err
	}
	r.background.Go(func() {
		if err := m.watch(r.ctx); err != nil {
			r.abort(err)
		}
	})
	return nil
}

func (m *monitor) add(items []scenario.Lazy[scenario.Invariant], never bool, context check.Context) error {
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

func (m *monitor) watch(ctx context.Context) error {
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
func (m *monitor) drain() (grown <-chan struct{}) {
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

func (m *monitor) judge() error {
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
func (m *monitor) rejudge(context check.Context) error {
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

// close judges what is left of the history, and nothing after it.
func (m *monitor) close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.drain()
	m.closed = true
	return m.err
}

// vacuous reports an invariant that never had anything to judge, and warns of
// those that may not have. It follows close.
func (m *monitor) vacuous(warn func(source.Position, string)) error {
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
