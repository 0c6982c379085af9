package controlplane

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/storage/mvcc"

	"github.com/seatrial/seatrial/internal/history"
)

// feed turns etcd's writes into changes, and hands them to followers.
type feed struct {
	mu sync.Mutex
	// revision is the last that every follower has been given.
	revision int64
	// objects holds the latest change to each object, by its key in etcd.
	objects map[string]*history.Change
	// carried is the size of the objects in all changes so far.
	carried   atomic.Int64
	reader    reader
	followers []*follower
	// moved is closed when revision next grows. It is nil while nobody waits.
	moved chan struct{}
}

type follower struct {
	wants func(*history.Change) bool
	put   func(*history.Change)
	// pins keeps etcd from being compacted beyond since.
	pins  bool
	since int64
}

func newFeed() *feed {
	// An etcd that holds nothing is at revision 1.
	return &feed{revision: 1, objects: map[string]*history.Change{}, reader: reader{}}
}

func (f *feed) run(ctx context.Context, stream mvcc.WatchStream) error {
	for {
		select {
		case response := <-stream.Chan():
			if err := f.deliver(response.Events); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// deliver takes the events of whole revisions.
func (f *feed) deliver(events []*mvccpb.Event) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, event := range events {
		change, err := f.apply(event)
		if err != nil {
			return err
		}
		f.revision = event.Kv.ModRevision
		if change == nil {
			continue
		}
		f.carried.Add(int64(len(change.Object)))
		for _, follower := range f.followers {
			if follower.wants(change) {
				follower.put(change)
			}
		}
	}
	if f.moved != nil {
		close(f.moved)
		f.moved = nil
	}
	return nil
}

// apply returns no change for a key that does not hold an object.
func (f *feed) apply(event *mvccpb.Event) (*history.Change, error) {
	key := string(event.Kv.Key)
	if event.Type == mvccpb.Event_DELETE {
		last := f.objects[key]
		if last == nil {
			return nil, nil
		}
		delete(f.objects, key)
		deletion := *last
		deletion.Type, deletion.Revision = history.Deleted, event.Kv.ModRevision
		return &deletion, nil
	}
	change, err := decode(event.Kv)
	if change == nil {
		return nil, err
	}
	f.objects[key] = change
	return change, f.reader.serve(change)
}

func (f *feed) follow(newcomer *follower) (unfollow func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var wanted []*history.Change
	existing := new(history.Change)
	for _, last := range f.objects {
		*existing = *last
		existing.Type = history.Existing
		if newcomer.wants(existing) {
			wanted, existing = append(wanted, existing), new(history.Change)
		}
	}
	slices.SortFunc(wanted, func(a, b *history.Change) int { return cmp.Compare(a.Revision, b.Revision) })
	for _, change := range wanted {
		newcomer.put(change)
	}
	newcomer.since = f.revision
	f.followers = append(f.followers, newcomer)
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.followers = slices.DeleteFunc(f.followers, func(other *follower) bool { return other == newcomer })
	}
}

// reached reports whether a revision has been delivered. If not, moved is closed once it may have been.
func (f *feed) reached(revision int64) (reached bool, moved <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.revision < revision && f.moved == nil {
		f.moved = make(chan struct{})
	}
	return f.revision >= revision, f.moved
}

// find returns the objects that match, by their keys in etcd.
func (f *feed) find(matches func(*history.Change) bool) map[string]*history.Change {
	f.mu.Lock()
	defer f.mu.Unlock()
	found := map[string]*history.Change{}
	for key, object := range f.objects {
		if matches(object) {
			found[key] = object
		}
	}
	return found
}

// oldestNeeded is the revision before which no follower may want to read.
func (f *feed) oldestNeeded() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	oldest := f.revision
	for _, follower := range f.followers {
		if follower.pins {
			oldest = min(oldest, follower.since)
		}
	}
	return oldest
}

// await returns the first state of an object, present or to come, that matches.
func (f *feed) await(ctx context.Context, matches func(*history.Change) bool) (*history.Change, error) {
	found := make(chan *history.Change, 1)
	defer f.follow(&follower{wants: matches, put: func(change *history.Change) {
		select {
		case found <- change:
		default:
		}
	}})()
	select {
	case change := <-found:
		return change, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
