package explore

import (
	"context"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/report"
)

// enqueue adds the plans that are wanted and that no earlier search has run. The caller holds mu.
func (e *explorer) enqueue(plans ...*plan) {
	for _, p := range plans {
		key := p.key()
		if _, done := e.done[key]; done || e.planned[key] != nil || !e.options.wants(p) {
			continue
		}
		e.queue.add(p)
		e.planned[key] = p
		e.left[p.family()]++
		e.progress.Planned++
	}
	e.wake()
}

func (e *explorer) wake() {
	select {
	case e.woken <- struct{}{}:
	default:
	}
}

// run starts plans until the budget is spent, and sees those through that it has started.
func (e *explorer) run(ctx context.Context) {
	budget, starting := e.options.Budget, ctx
	if budget.Time > 0 {
		var cancel context.CancelFunc
		e.progress.Deadline = time.Now().Add(budget.Time)
		starting, cancel = context.WithDeadline(ctx, e.progress.Deadline)
		defer cancel()
	}
	if budget.Plans > 0 {
		e.progress.Limit = e.progress.Ran + budget.Plans
	}
	e.update(func() { e.starting = starting })
	defer e.working.Wait()
	for {
		release, ok := e.room.admit(starting, e.slots)
		if !ok {
			return
		}
		p, more := e.next()
		if p != nil {
			e.working.Go(func() {
				defer e.update(func() { e.workers--; e.wake() })
				e.work(ctx, p, release)
			})
			continue
		}
		if release(); !more {
			return
		}
		select {
		case <-e.woken:
		case <-starting.Done():
		}
	}
}

// next returns the plan for a new run. If there is none, more says whether one that is under way may yet lead to one.
func (e *explorer) next() (p *plan, more bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.mayStart() {
		return nil, false
	}
	if p = e.queue.take(e.options.Budget.Plans > 0); p != nil {
		e.started++
		e.workers++
	}
	return p, e.workers > 0
}

// successor returns the plan that is to go on with a run, or nil. A budget of so many plans means the first so many.
func (e *explorer) successor(c *course) (p *plan) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.mayStart() {
		p = e.queue.takeFor(c, e.options.Budget.Plans > 0)
	}
	if p != nil {
		e.started++
	}
	return p
}

// mayStart needs mu.
func (e *explorer) mayStart() bool {
	limit := e.options.Budget.Plans
	return e.starting.Err() == nil && (limit == 0 || e.started < limit) && (!e.FailFast || e.progress.Findings == 0)
}

// follow learns from a trial what to try next.
func (e *explorer) follow(p *plan, t *trial, end trialResult) {
	if !end.fired {
		return
	}
	var novel []write
	if end.symptom == nil && !t.wasStuck {
		novel = t.novelWrites()
	}
	next := pairsOf(p, novel)
	if f, ok := p.fault.(following); ok && p.second == nil {
		next = append(next, f.follow(p, t)...)
	}
	e.update(func() {
		// Which trials have ended by now is chance, and a budget of so many plans is to mean the same ones each time.
		if e.options.Budget.Plans == 0 {
			e.queue.note(p, len(novel) > 0 || t.wasStuck)
		}
		e.enqueue(next...)
	})
}

// ran counts a plan as soon as it is known whether it has fired.
func (e *explorer) ran(p *plan, fired bool) {
	e.update(func() {
		word := "unfired"
		if e.progress.Ran++; fired {
			e.progress.Fired, word = e.progress.Fired+1, "fired"
		}
		if e.left[p.family()]--; e.left[p.family()] == 0 {
			delete(e.left, p.family())
		}
		if e.options.Log != nil {
			fmt.Fprintf(e.options.Log, "%-7s %s\n", word, e.title(p))
		}
	})
}

// finished notes a plan that has been judged.
func (e *explorer) finished(p *plan, fired bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.done[p.key()] = fired
}

// resume takes over what an earlier search has done and found.
func (e *explorer) resume(earlier *report.Exploration) {
	for key, fired := range earlier.Done {
		e.done[key] = fired
		e.progress.Planned++
		if e.progress.Ran++; fired {
			e.progress.Fired++
		}
	}
	for _, finding := range earlier.Findings {
		g := &group{causes: finding.Causes, turn: make(slots, 1), finding: &finding}
		for _, s := range e.scenarios {
			if s.Name == finding.Explored {
				g.scenario = s
			}
		}
		e.groups = append(e.groups, g)
		e.progress.Findings++
	}
}

// forgetUnfinishedLines has a search that resumes this one run again the plans that led to those which are left.
func (e *explorer) forgetUnfinishedLines() {
	for key, p := range e.planned {
		if _, done := e.done[key]; done {
			continue
		}
		for ancestor := p.parent; ancestor != nil; ancestor = ancestor.parent {
			delete(e.done, ancestor.key())
		}
	}
}
