package apiproxy

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// inFlight bounds the wait for the event of a change that has committed. It is
// waited out only where the watch's selector leaves the object out.
const inFlight = time.Second

// Fault is an API fault to arm.
type Fault struct {
	// ID and Position go into the history's Fired entries.
	ID       int
	Position source.Position
	// Parties are whose requests it hits; "controller/operator" stands for every replica.
	Parties []history.Party
	// Inject says what it does. Controller, For, Lasts and To are the caller's to act on.
	//
	// For lag and skip, When.Name and When.Nth choose the event at which the
	// watches stall. They and rewind last until healed, whatever Times is.
	// For crash-after, only requests that succeeded count as matches.
	scenario.Inject
	// Revision is how old a rewind's view is. The caller restarts the parties once it is armed.
	Revision int64
	// BeforeCrash, if set, is called just before crash-after has its party killed.
	BeforeCrash func()
}

// Faults are the API faults that are armed in one run.
type Faults struct {
	log *history.Log
	// forwarded are the run's requests that are past any delay, and not yet done with.
	forwarded pending

	mu    sync.Mutex
	armed []*Armed
	// watches holds, for each that is open, its stream from the API server.
	watches map[*call]io.Closer
}

// NewFaults returns an empty set, whose faults record in log when they fire.
func NewFaults(log *history.Log) *Faults {
	return &Faults{log: log, watches: map[*call]io.Closer{}}
}

// AwaitForwarded returns once the requests that are on their way to the API server
// or back have been recorded, and the faults that hit them have had their effect.
// A change can reach the history sooner than the request that made it.
func (f *Faults) AwaitForwarded(ctx context.Context) error { return f.forwarded.await(ctx) }

// Armed is a fault in force.
type Armed struct {
	faults *Faults
	fault  Fault
	behaviour
	// seq and revision are how far the history had come when it was armed.
	seq      int
	revision int64

	firstFired, spent, healed chan struct{}

	// The rest is guarded by faults.mu.
	matched, fired, finished int
	// counted is the revision of the last event that matched, which several watches may carry.
	counted int64
}

// Arm puts a fault in force. Lag and skip spare the changes that the history
// already holds, so it should be up to date.
func (f *Faults) Arm(fault Fault) *Armed {
	entries := f.log.Entries()
	armed := &Armed{
		faults: f, fault: fault, behaviour: behaviours[fault.Fault], seq: len(entries),
		firstFired: make(chan struct{}), spent: make(chan struct{}), healed: make(chan struct{}),
	}
	for _, entry := range slices.Backward(entries) {
		if entry.Change != nil {
			armed.revision = entry.Change.Revision
			break
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.armed = append(f.armed, armed); armed.total {
		armed.breakWatches()
	}
	return armed
}

// Fired is how often the fault has taken effect.
func (a *Armed) Fired() int {
	a.faults.mu.Lock()
	defer a.faults.mu.Unlock()
	return a.fired
}

// Firing is closed once the fault has taken effect.
func (a *Armed) Firing() <-chan struct{} { return a.firstFired }

// Spent is closed once the fault has hit Times requests and is done with them.
func (a *Armed) Spent() <-chan struct{} { return a.spent }

// Heal ends the fault, and lets go of the requests and events that it holds.
// It may be called again. A lag or skip first waits for the event of a change
// that the history holds and that has yet to reach it.
func (a *Armed) Heal() {
	if a.awaitsEvent != nil && a.awaitsEvent(a) {
		select {
		case <-a.firstFired:
		case <-a.healed:
		case <-time.After(inFlight):
		}
	}
	f := a.faults
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.Index(f.armed, a); i >= 0 {
		f.armed = slices.Delete(f.armed, i, i+1)
		close(a.healed)
	}
}

func (f *Faults) openWatch(c *call, upstream io.Closer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watches[c] = upstream
}

func (f *Faults) closeWatch(c *call) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.watches, c)
}

// hit counts a call against the faults of a stage, and returns the
// earliest armed of those that are due, if any. The others stay due.
func (f *Faults) hit(c *call, at stage) (due *Armed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, armed := range f.armed {
		when := armed.fault.When
		if armed.stage != at || !armed.aimsAt(c.Party) {
			continue
		}
		if !armed.total && !Matches(when, &c.Request) && (!c.streamedList || !Matches(when, c.asList())) {
			continue
		}
		armed.matched++
		if due == nil && armed.matched >= when.Nth && (armed.fault.Times == 0 || armed.fired < armed.fault.Times) {
			due = armed
			armed.fire(c.Party, Describe(&c.Request))
		}
	}
	return due
}

func (a *Armed) finishHit() {
	a.faults.mu.Lock()
	defer a.faults.mu.Unlock()
	if a.finished++; a.finished == a.fault.Times {
		close(a.spent)
	}
}

// holding returns the faults that keep an event of a watch from its client.
func (f *Faults) holding(c *call, e *event) (holders []*Armed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, armed := range f.armed {
		if armed.holds != nil && armed.covers(c) && armed.holds(armed, c, e) {
			holders = append(holders, armed)
		}
	}
	return holders
}

// listRewriter returns the fault, if any, that rewrites a streamed list or a
// list of any version. No other read may be stale.
func (f *Faults) listRewriter(c *call) *Armed {
	anyVersion := c.Verb == "list" && c.query.Get("resourceVersion") == "0" && c.query.Get("continue") == ""
	if !anyVersion && !c.streamedList {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, armed := range f.armed {
		if armed.rewriteList != nil && armed.covers(c) {
			return armed
		}
	}
	return nil
}

// covers reports whether a call is for the party and the resource of a fault in reads.
func (a *Armed) covers(c *call) bool {
	return a.aimsAt(c.Party) && matchesResource(a.fault.When.Resource, &c.Request)
}

func (a *Armed) aimsAt(party history.Party) bool {
	return slices.ContainsFunc(a.fault.Parties, func(aim history.Party) bool {
		return party == aim || party.Reference() == aim.String()
	})
}

// fire records that the fault took effect. The caller holds faults.mu.
func (a *Armed) fire(party history.Party, what string) {
	if a.fired++; a.fired == 1 {
		close(a.firstFired)
	}
	a.faults.log.Append(history.Entry{Fault: &history.Fault{
		ID: a.fault.ID, Phase: history.Fired, Kind: a.fault.Fault,
		Parties: []history.Party{party}, Summary: a.fault.Fault + " on " + what, Position: a.fault.Position,
	}})
}
