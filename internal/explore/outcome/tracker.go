package outcome

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
)

// Snapshot is a run's objects at one moment, and what had become of each name by then.
type Snapshot struct {
	namespace string
	objects   map[history.Key]*object
	histories map[name]nameHistory
}

// name is how a request names an object.
type name struct {
	resource schema.GroupResource
	name     string
}

// nameHistory is what has happened under one name, over all the objects that have had it.
type nameHistory struct {
	// normalised is the object's own name.
	normalised string
	// writer is the last party that wrote it through a proxy.
	writer history.Party
	// ended counts its deletions, and deletes the accepted requests for them.
	ended, deletes int
}

func (s *Snapshot) historyOf(o *object) nameHistory { return s.histories[name{o.resource, o.Name}] }

// HasPods reports whether the run has any.
func (s *Snapshot) HasPods() bool {
	return state{Snapshot: s}.count(func(o *object) bool { return o.Group == "" && o.Kind == "Pod" && o.otherNamespace == "" }) > 0
}

// Tracker follows one run's history. It is not safe for concurrent use.
type Tracker struct {
	now   Snapshot
	masks check.Masks
}

// NewTracker begins before the first entry of the run that has that namespace.
func NewTracker(namespace string, masks check.Masks) *Tracker {
	return &Tracker{masks: masks, now: Snapshot{namespace: namespace, objects: map[history.Key]*object{}, histories: map[name]nameHistory{}}}
}

// Snapshot is the state after the last entry observed.
func (t *Tracker) Snapshot() *Snapshot {
	return &Snapshot{namespace: t.now.namespace, objects: maps.Clone(t.now.objects), histories: maps.Clone(t.now.histories)}
}

// Field names a field in every object of a kind. An empty Path stands for the object's existence.
type Field struct{ Kind, Path string }

// Edit is a change to one field.
type Edit struct {
	Field
	// Cosmetic is set if only a time or an address in it has changed.
	Cosmetic bool
}

// Observe takes in the next entry, and returns what that changed. Leases, events
// and masked fields do not count.
func (t *Tracker) Observe(entry history.Entry) ([]Edit, error) {
	if request := entry.Request; request != nil && request.IsWrite() && request.Accepted() && !request.DryRun {
		written := name{schema.GroupResource{Group: request.Group, Resource: request.Resource}, request.Name}
		p := t.now.histories[written]
		if p.writer = request.Party; request.Verb == "delete" {
			p.deletes++
		}
		t.now.histories[written] = p
	}
	change := entry.Change
	if !check.Stirs(entry) || check.IsFixture(change) || t.masks.Cover(change.Kind, "") {
		return nil, nil
	}
	after, err := newObject(change, t.now.namespace, t.masks)
	if err != nil {
		return nil, err
	}
	before, p := t.now.objects[change.Key], t.now.historyOf(after)
	t.now.objects[change.Key], p.normalised = after, after.name
	if change.Type == history.Deleted {
		delete(t.now.objects, change.Key)
		p.ended++
	}
	t.now.histories[name{after.resource, after.Name}] = p
	if before == nil || change.Type != history.Updated {
		return []Edit{{Field: Field{Kind: change.Kind}}}, nil
	}
	return edits(before, after), nil
}

func edits(before, after *object) (edits []Edit) {
	for at, now := range after.fields {
		if was, had := before.fields[at]; !had || was.text != now.text {
			edits = append(edits, Edit{Field: Field{after.Kind, at}, Cosmetic: had && was.value == now.value && slices.Equal(uid.FindAllString(was.text, -1), uid.FindAllString(now.text, -1))})
		}
	}
	for at := range before.fields {
		if _, has := after.fields[at]; !has {
			edits = append(edits, Edit{Field: Field{after.Kind, at}})
		}
	}
	slices.SortFunc(edits, func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
	return edits
}
