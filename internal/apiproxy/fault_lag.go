package apiproxy

import (
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario"
)

// Lag holds back watch events, and delivers them in order when it is healed.
const Lag = scenario.FaultLag

func stallWatch(a *Armed, c *call, e *event) bool {
	if !a.stallsAt(e) {
		return false
	}
	a.fire(c.Party, fmt.Sprintf("%s from %s %s on", Describe(&c.Request), strings.ToLower(string(e.kind)), e.meta.Name))
	return true
}

// stallsAt counts an event, and reports whether it is the one that When chooses or a later one.
func (a *Armed) stallsAt(e *event) bool {
	revision := e.revision()
	if !e.isChange() || revision <= a.revision {
		return false
	}
	nth := max(a.fault.When.Nth, 1)
	if a.matched < nth && revision != a.counted && matchesName(a.fault.When.Name, e.meta.Name) {
		a.matched, a.counted = a.matched+1, revision
	}
	// With nothing to choose by, watches of different kinds stall whichever is read first.
	return a.matched >= nth && (revision >= a.counted || (nth == 1 && a.fault.When.Name == ""))
}

// hasEventInFlight reports whether the history holds the change at which the watches are to stall.
func hasEventInFlight(a *Armed) bool {
	a.faults.mu.Lock()
	defer a.faults.mu.Unlock()
	changes := 0
	for _, entry := range a.faults.log.Entries()[a.seq:] {
		change := entry.Change
		if change == nil || !matchesName(a.fault.When.Name, change.Name) {
			continue
		}
		for c := range a.faults.watches {
			if a.covers(c) && c.Group == change.Group && c.Resource == change.Resource {
				changes++
				break
			}
		}
	}
	return changes >= max(a.fault.When.Nth, 1)
}
