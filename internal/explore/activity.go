package explore

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
)

const (
	// warmUp is how long a controller that has filled its caches is given to begin its work.
	warmUp = 300 * time.Millisecond
	// loopGap is a gap between changes that shows that they are not a loop.
	loopGap = 500 * time.Millisecond
	// periodicAfter is how often a field of a waiting baseline changes before it counts as periodic.
	periodicAfter = 4
)

// activity follows a history, and knows since when its run has been quiet.
type activity struct {
	*outcome.Tracker
	// next is the first entry that it has not seen.
	next int
	// periodic holds the fields that change while nothing else does.
	periodic map[outcome.Field]bool

	// lastProgress is the time of the last change of substance, or of the last step or fault.
	lastProgress time.Time
	// lastChange is that of the last change to more than periodic fields, and changingSince when those began to come without a loopGap.
	lastChange, changingSince time.Time
	// lastRequest is the time of the last request but for leases and events.
	lastRequest time.Time
	// idle holds the changes of no substance.
	idle []idleChange
	// sent holds when the write of each revision was sent.
	sent map[int64]time.Time
	// repeats counts each field's changes. It is nil unless a baseline is waiting for its steady state.
	repeats map[history.Key]map[string]int

	// watching holds the watches that have been open, and awaited those that are yet to be opened again.
	watching, awaited map[watch]bool
	// planting is set while a planted step runs, and planted holds, by id, the faults that such steps began.
	planting *planting
	planted  map[int]*planting
	// disturbed is set once anything that the plan does has taken effect.
	disturbed bool
	// longestGap is the longest silence that a change of substance has ended, since it was last reset.
	longestGap time.Duration
	// inherited is the state in which a controller first started once that had fired.
	inherited *outcome.Snapshot
}

type idleChange struct {
	history.Entry
	edits []outcome.Edit
}

// watch is a client's view of one resource. With no resource it stands for any request.
type watch struct {
	client   string
	resource schema.GroupResource
}

func newActivity(namespace string, masks check.Masks, periodic map[outcome.Field]bool) *activity {
	return &activity{
		Tracker: outcome.NewTracker(namespace, masks), periodic: periodic,
		sent: map[int64]time.Time{}, watching: map[watch]bool{}, awaited: map[watch]bool{}, planted: map[int]*planting{},
	}
}

// clientOf gives a party without its replica, as `inject` names it.
func clientOf(party history.Party) string {
	if name, isController := party.Controller(); isController {
		return name
	}
	return party.String()
}

func resourceOf(request *history.Request) schema.GroupResource {
	return schema.GroupResource{Group: request.Group, Resource: request.Resource}
}

// observe takes in the next entry of a run.
func (a *activity) observe(entry history.Entry) error {
	a.next++
	edits, err := a.Observe(entry)
	switch {
	case len(edits) > 0:
		a.changed(entry, edits)
	case entry.Request != nil:
		a.requested(entry)
	case entry.Step != nil:
		a.noteProgress(entry.At)
	case entry.Fault != nil:
		a.faulted(entry)
	case entry.Process != nil:
		a.noteProgress(entry.At)
		if _, isController := entry.Process.Party.Controller(); isController && entry.Process.Phase == history.Began && a.disturbed && a.inherited == nil {
			a.inherited = a.Snapshot()
		}
		// A fault may end a controller before it counts as fired. The runs without it show whether it is to blame.
		a.disturbed = a.disturbed || entry.Process.Spontaneous && entry.Process.Party.IsController() && len(a.planted) > 0
		for w := range a.watching {
			if entry.Process.Phase == history.Began && w.client == clientOf(entry.Process.Party) {
				a.awaited[w] = true
			}
		}
	}
	return err
}

func (a *activity) noteProgress(at time.Time) {
	if at.After(a.lastProgress) {
		a.lastProgress = at
	}
}

func (a *activity) changed(entry history.Entry, edits []outcome.Edit) {
	key, substantial := entry.Change.Key, false
	for _, edit := range edits {
		if a.repeats != nil && edit.Path != "" {
			if a.repeats[key] == nil {
				a.repeats[key] = map[string]int{}
			}
			a.repeats[key][edit.Path]++
		}
		substantial = substantial || !edit.Cosmetic && !a.periodic[edit.Field] && a.repeats[key][edit.Path] < periodicAfter
	}
	if substantial {
		if !a.lastProgress.IsZero() {
			a.longestGap = max(a.longestGap, entry.At.Sub(a.lastProgress))
		}
		a.noteProgress(entry.At)
	} else {
		a.idle = append(a.idle, idleChange{entry, edits})
	}
	if slices.ContainsFunc(edits, func(edit outcome.Edit) bool { return !a.periodic[edit.Field] }) {
		if entry.At.Sub(a.lastChange) > loopGap {
			a.changingSince = entry.At
		}
		a.lastChange = entry.At
	}
}

func (a *activity) requested(entry history.Entry) {
	request := entry.Request
	if apiproxy.IsChatter(request.Group, request.Resource) {
		return
	}
	a.lastRequest = entry.At
	// A write that changes nothing is answered with the revision of the one before.
	if _, known := a.sent[request.Revision]; !known {
		a.sent[request.Revision] = entry.At.Add(-request.Took)
	}
	opened := []watch{{client: clientOf(request.Party)}}
	if request.Verb == "watch" && request.Accepted() {
		opened = append(opened, watch{client: clientOf(request.Party), resource: resourceOf(request)})
	}
	for _, w := range opened {
		if a.awaited[w] {
			a.noteProgress(entry.At.Add(warmUp))
		}
		delete(a.awaited, w)
		a.watching[w] = true
	}
}

func (a *activity) faulted(entry history.Entry) {
	fault := entry.Fault
	a.noteProgress(entry.At)
	if a.planting != nil && fault.Phase == history.Began {
		a.planted[fault.ID] = a.planting
	}
	p, isPlanted := a.planted[fault.ID]
	if !isPlanted || !p.observe(fault) {
		return
	}
	a.disturbed = true
	for w := range a.watching {
		if w.client == clientOf(fault.Parties[0]) && p.breaks(w.resource) {
			a.awaited[w] = true
		}
	}
}

// quietFor is how long nothing but periodic fields has changed.
func (a *activity) quietFor(now time.Time) time.Duration {
	return min(now.Sub(a.lastProgress), now.Sub(a.lastChange))
}

// looping reports whether changes have come without a loopGap for that long.
func (a *activity) looping(now time.Time, long time.Duration) bool {
	return now.Sub(a.lastChange) < loopGap && now.Sub(a.changingSince) >= long
}

// inHotLoop reports whether an object is being rewritten, to no purpose, faster than any timer would have it.
// It leaves out the time that the writes take and the longest gap, as both depend on the machine's load.
func (a *activity) inHotLoop(now time.Time) bool {
	const shortestTimer, longestStall = time.Second / 15, 2 * time.Second
	type series struct {
		last         time.Time
		gaps         int
		sum, longest time.Duration
	}
	all := map[history.Key]series{}
	for _, change := range a.idleSince(a.lastProgress) {
		s := all[change.Change.Key]
		if !s.last.IsZero() {
			gap := cmp.Or(a.sent[change.Change.Revision], change.At).Sub(s.last)
			s.gaps, s.sum, s.longest = s.gaps+1, s.sum+gap, max(s.longest, gap)
		}
		s.last = change.At
		all[change.Change.Key] = s
	}
	for _, s := range all {
		if s.gaps >= 2 && (s.sum-s.longest)/time.Duration(s.gaps-1) < shortestTimer && now.Sub(s.last) < longestStall {
			return true
		}
	}
	return false
}

func (a *activity) idleSince(since time.Time) []idleChange {
	from, _ := slices.BinarySearchFunc(a.idle, since, func(change idleChange, since time.Time) int { return change.At.Compare(since) })
	return a.idle[from:]
}
