package timeline

import (
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// watchLag is how long after a request's reply its change may reach the history.
const watchLag = 250 * time.Millisecond

// causes finds the request that made each change, by the change's Seq.
//
// A reply's revision names the change, but a write that changed nothing is
// answered with the revision of an earlier change. So a request counts only if
// it began before the change was seen, and the one that began first wins.
//
// The reply to a deletion may hold no revision, or the one before. There the
// cause is a write to that object that was under way and changed nothing else.
func causes(entries []history.Entry) map[int]history.Entry {
	type object struct{ group, resource, name string }
	byRevision := map[int64]history.Entry{}
	for _, entry := range entries {
		if entry.Change != nil && entry.Change.Type != history.Existing {
			byRevision[entry.Change.Revision] = entry
		}
	}

	found := map[int]history.Entry{}
	unexplained := map[object][]history.Entry{}
	for _, entry := range entries {
		request := entry.Request
		if request == nil || !request.IsWrite() || request.DryRun {
			continue
		}
		if change, ok := byRevision[request.Revision]; ok && !began(entry).After(change.At) {
			if rival, taken := found[change.Seq]; !taken || began(entry).Before(began(rival)) {
				found[change.Seq] = entry
				continue
			}
		}
		if request.Revision != 0 || request.Code/100 == 2 || request.Fault == scenario.FaultLoseReply || request.Fault == scenario.FaultCrashAfter {
			key := object{request.Group, request.Resource, request.Name}
			unexplained[key] = append(unexplained[key], entry)
		}
	}

	for _, entry := range entries {
		change := entry.Change
		if _, known := found[entry.Seq]; known || change == nil || change.Type != history.Deleted {
			continue
		}
		// A request for a whole collection has no name.
		for _, name := range []string{"", change.Name} {
			for _, request := range unexplained[object{change.Group, change.Resource, name}] {
				if !began(request).After(entry.At) && entry.At.Sub(request.At) < watchLag {
					found[entry.Seq] = request
				}
			}
		}
	}
	return found
}

func began(request history.Entry) time.Time { return request.At.Add(-request.Request.Took) }
