package runner

import "slices"

// effect is a state in which faults keep a party. Where several overlap, it lasts
// until the last of them has ended.
type effect int

const (
	passing effect = iota
	keptDown
	keptFrozen
	keptUnready
)

// impose gives a fault its effect, and keeps the end of its party's earlier faults from undoing that.
func (r *Run) impose(f *fault, effect effect, pod string) {
	r.faults.mu.Lock()
	f.effect, f.pod = effect, pod
	r.faults.mu.Unlock()
	for _, earlier := range r.faults.inForce() {
		switch {
		case earlier == f || !earlier.sharesParty(f):
		case earlier.lapsesAt(f):
			earlier.ending.Do(func() { r.recordEnd(earlier) })
		case earlier.undoing.Load():
			<-earlier.ended
		}
	}
}

func (f *fault) sharesParty(other *fault) bool {
	return slices.Equal(f.record.Parties, other.record.Parties)
}

// lapsesAt reports whether what a fault acted on is gone once the next has hit its party:
// a freeze ends with the process, and unreadiness with the pod.
func (f *fault) lapsesAt(next *fault) bool {
	replaced := f.pod != next.pod
	return f.effect == keptUnready && replaced || f.effect == keptFrozen && (replaced || next.record.Kind == "kill" || next.record.Kind == "wipe")
}

// release marks a fault as ending, and reports whether its effect is to be undone.
func (fs *faults) release(f *fault) bool {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.undoing.Store(true)
	return f.effect == passing || !slices.ContainsFunc(fs.all, func(other *fault) bool {
		return other.effect == f.effect && other.sharesParty(f) && !other.undoing.Load() && !other.over()
	})
}
