package timeline

import (
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// watchLag is how long after a request's reply its change may reach the history.
const watchLag = 250 * time.Millisecond

// cause is the request that made a change.
type cause struct {
	history.Entry
	// guessed is set if only its time speaks for it, and another writer may have made the change meanwhile.
	guessed bool
}

// findCauses finds the request that made each change.
//
// A reply's revision names the change, but a write that changed nothing is
// answered with the revision of an earlier change. So a request counts only if
// it began before the change was seen, and the one that began first wins.
func (b *builder) findCauses() {
	byRevision := map[int64]history.Entry{}
	for _, entry := range b.entries {
		if entry.Change != nil && entry.Change.Type != history.Existing {
			byRevision[entry.Change.Revision] = entry
		}
	}
	writes := map[target][]history.Entry{}
	for _, entry := range b.entries {
		request := entry.Request
		if request == nil || !request.IsWrite() || request.DryRun {
			continue
		}
		if change, ok := byRevision[request.Revision]; ok && !began(entry).After(change.At) {
			if rival, taken := b.causes[change.Seq]; !taken || began(entry).Before(began(rival.Entry)) {
				b.causes[change.Seq] = cause{Entry: entry}
			}
		}
		if request.Revision != 0 || request.Accepted() || request.Fault == scenario.FaultLoseReply || request.Fault == scenario.FaultCrashAfter {
			writes[targetOf(request)] = append(writes[targetOf(request)], entry)
		}
	}
	b.findCausesOfDeletions(writes)
}

// findCausesOfDeletions goes by what was under way, since the reply to a deletion may hold
// no revision, or the one before, and since a deletion may take two revisions.
func (b *builder) findCausesOfDeletions(writes map[target][]history.Entry) {
	made := map[int]*history.Change{}
	for _, entry := range b.entries {
		if request, ok := b.causes[entry.Seq]; ok {
			made[request.Seq] = entry.Change
		}
	}
	for _, entry := range b.entries {
		change := entry.Change
		if _, known := b.causes[entry.Seq]; known || change == nil {
			continue
		}
		stage := b.stageOf(entry)
		if stage == noDeletion {
			continue
		}
		// A request for a whole collection has no name.
		for _, name := range []string{"", change.Name} {
			for _, request := range writes[target{change.Group, change.Resource, change.Namespace, name}] {
				if began(request).After(entry.At) || entry.At.Sub(request.At) >= watchLag || !canMake(request.Request, stage) {
					continue
				}
				other := made[request.Seq]
				if name != "" && other != nil && (other.UID != change.UID || other.Revision < change.Revision || other.Type != history.Deleted) {
					continue
				}
				// A reply with a revision may be to a request that found the object terminating already.
				certain := name != "" && (other != nil || stage == deletionBegun && (request.Request.Revision == 0 || change.Type == history.Deleted))
				b.causes[entry.Seq], made[request.Seq] = cause{Entry: request, guessed: !certain}, change
			}
		}
	}
}

func canMake(request *history.Request, stage deletionStage) bool {
	deletes := request.Verb == "delete" || request.Verb == "deletecollection" || request.Subresource == "eviction"
	if stage == finalized {
		return (request.Verb == "update" || request.Verb == "patch") && request.Subresource != "status"
	}
	return deletes && stage != removed
}

// target is an object as a request names it.
type target struct{ group, resource, namespace, name string }

func targetOf(request *history.Request) target {
	return target{request.Group, request.Resource, request.Namespace, request.Name}
}

func began(request history.Entry) time.Time { return request.At.Add(-request.Request.Took) }
