package explore

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// trace is a baseline as planning sees it.
type trace struct {
	stages []stageTrace
	// startup is what happened before the first step.
	startup stageTrace
	// leases holds the name of the Lease that each client renews in the run's namespace.
	leases    map[string]string
	namespace string
	// watched holds what each client watches.
	watched map[string][]schema.GroupResource
	// seen holds the objects that a watch of each client chose, at some time in the run.
	seen map[string]map[history.Key]bool
	// glob and ref name an object so that the name holds in every run.
	glob func(resource schema.GroupResource, name string) string
	ref  func(change *history.Change) string
	// spell gives a resource as `when` takes it.
	spell func(resource schema.GroupResource) string
}

func (r *trace) watchers() []string { return slices.Sorted(maps.Keys(r.watched)) }

// stageTrace is what happened in one stage of a baseline.
type stageTrace struct {
	writes  []write
	changes []change
	// reads are the other requests, execs among them.
	reads []write
	// faulted holds the clients that the scenario itself keeps down, frozen or on an old view at some time in it.
	faulted map[string]bool
	// victims are the pods that run at its end.
	victims []victim
}

// write is a request, mostly for a change, whatever came of it.
type write struct {
	*history.Request
	seq    int
	client string
	glob   string
	// effective is set if it changed something of substance.
	effective bool
	// changed is the change that it made, or nil.
	changed *history.Change
}

// change is a change, with the client that asked for it, if one did.
type change struct {
	*history.Change
	seq          int
	client, verb string
	// idle is set if it changed nothing of substance.
	idle bool
}

func (c change) resource() schema.GroupResource {
	return schema.GroupResource{Group: c.Group, Resource: c.Resource}
}

// reacts reports whether a client changed something from that entry on.
func (s stageTrace) reacts(client string, from int) bool {
	return slices.ContainsFunc(s.writes, func(w write) bool { return w.effective && w.client == client && w.seq >= from })
}

func (s *exploredScenario) read(b *baseline) *trace {
	end := b.snapshots[len(b.snapshots)-1]
	groups := map[string][]string{}
	r := &trace{
		leases: map[string]string{}, namespace: b.Namespace,
		watched: map[string][]schema.GroupResource{},
		seen:    map[string]map[history.Key]bool{},
		glob:    func(resource schema.GroupResource, name string) string { return s.oracle.Glob(end, resource, name) },
		ref:     func(change *history.Change) string { return s.oracle.Ref(end, change) },
		spell: func(resource schema.GroupResource) string {
			if len(groups[resource.Resource]) > 1 {
				return resource.String()
			}
			return resource.Resource
		},
	}
	scopes := map[scope]bool{}
	for _, entry := range b.History {
		request := entry.Request
		if request != nil && request.Resource == "leases" && request.Verb == "create" && request.Accepted() && request.Namespace == b.Namespace {
			r.leases[r.client(request)] = strings.ReplaceAll(request.Name, b.Namespace, "${{ ns }}")
		}
		if request == nil || apiproxy.IsChatter(request.Group, request.Resource) {
			continue
		}
		groups[request.Resource] = appendNew(groups[request.Resource], request.Group)
		if client := r.client(request); request.Verb == "watch" && request.Accepted() {
			r.watched[client] = appendNew(r.watched[client], resourceOf(request))
			scopes[scope{watch{client, resourceOf(request)}, request.Name, request.LabelSelector}] = true
		}
	}
	for within := range scopes {
		r.see(within, b.History)
	}
	for _, resources := range r.watched {
		slices.SortFunc(resources, func(a, b schema.GroupResource) int { return strings.Compare(a.String(), b.String()) })
	}
	r.startup = r.readStage(b.History[:b.bounds[0]], b.idle)
	for i := range s.stages {
		stage := r.readStage(b.History[b.bounds[i]:b.bounds[i+1]], b.idle)
		stage.faulted = s.faulted(b.History[:b.bounds[i+1]], b.bounds[i])
		stage.victims = s.victims(r, b.Namespace, b.History[:b.bounds[i+1]])
		r.stages = append(r.stages, stage)
	}
	return r
}

// fullest returns the first stage at whose checkpoint there are the most objects.
func (r *trace) fullest(s *exploredScenario) (fullest int) {
	count, most := 0, -1
	for stage, recorded := range r.stages {
		for _, c := range recorded.changes {
			count += map[history.ChangeType]int{history.Created: 1, history.Deleted: -1}[c.Type]
		}
		if s.stages[stage].checkpoint > 0 && count > most {
			fullest, most = stage, count
		}
	}
	return fullest
}

// scope is a watch, with the name and the labels that it asks for, if any.
type scope struct {
	watch
	name, labels string
}

// see notes the objects that a watch chooses.
func (r *trace) see(within scope, entries []history.Entry) {
	selector, err := labels.Parse(within.labels)
	if err != nil {
		selector = labels.Everything() // The API server took it, so it may choose anything.
	}
	if r.seen[within.client] == nil {
		r.seen[within.client] = map[history.Key]bool{}
	}
	for _, entry := range entries {
		c := change{Change: entry.Change}
		if c.Change != nil && c.resource() == within.resource && (within.name == "" || within.name == c.Name) && selector.Matches(labels.Set(c.Labels)) {
			r.seen[within.client][c.Key] = true
		}
	}
}

// faulted gives the controllers whose running the scenario has a hand in, from that entry on.
func (s *exploredScenario) faulted(entries []history.Entry, from int) map[string]bool {
	faulted, inForce := map[string]bool{}, map[int][]history.Party{}
	for _, controller := range s.Scenario.Controllers {
		faulted[controller.Name] = !slices.ContainsFunc(entries[:from], func(e history.Entry) bool {
			return e.Process != nil && clientOf(e.Process.Party) == controller.Name
		})
	}
	for _, entry := range entries {
		switch fault := entry.Fault; {
		case fault == nil || !haltsItsParty(fault.Kind):
		case fault.Phase == history.Began:
			inForce[fault.ID] = fault.Parties
		case fault.Phase == history.Ended && entry.Seq < from:
			delete(inForce, fault.ID)
		}
	}
	for _, parties := range inForce {
		for _, party := range parties {
			faulted[clientOf(party)] = true
		}
	}
	return faulted
}

func (r *trace) client(request *history.Request) string {
	if name, isPod := request.Party.Pod(); isPod {
		return history.PodParty(r.glob(podResource, name)).String()
	}
	return clientOf(request.Party)
}

func (r *trace) readStage(entries []history.Entry, idle map[int64]bool) (stage stageTrace) {
	type objectName struct {
		resource schema.GroupResource
		name     string
	}
	byObject := map[objectName][]int{}
	for _, entry := range entries {
		if check.Stirs(entry) && !check.IsFixture(entry.Change) {
			c := change{Change: entry.Change, seq: entry.Seq, idle: idle[entry.Change.Revision]}
			object := objectName{c.resource(), c.Name}
			byObject[object], stage.changes = append(byObject[object], len(stage.changes)), append(stage.changes, c)
		}
	}
	for _, entry := range entries {
		request := entry.Request
		if request == nil || apiproxy.IsChatter(request.Group, request.Resource) {
			continue
		}
		name := request.Name
		if name == "" && request.GenerateName != "" {
			name = request.GenerateName + "*"
		}
		w := write{Request: request, seq: entry.Seq, client: r.client(request), glob: r.glob(resourceOf(request), name)}
		if !request.IsWrite() {
			stage.reads = append(stage.reads, w)
			continue
		}
		if request.Accepted() && !request.DryRun {
			w.effective = request.Verb == "deletecollection"
			for _, i := range byObject[objectName{resourceOf(request), request.Name}] {
				c := &stage.changes[i]
				if c.client == "" && causes(request, c.Change) && !entries[c.seq-entries[0].Seq].At.Before(entry.At.Add(-request.Took)) {
					c.client, c.verb, w.effective, w.changed = w.client, w.Verb, !c.idle && !isLock(c.Change), c.Change
					break
				}
			}
		}
		stage.writes = append(stage.writes, w)
	}
	return stage
}

// causes reports whether a change to a request's object may be what the request asked for.
// Neither a delete nor the removal of the last finalizer is answered with its revision.
func causes(request *history.Request, c *history.Change) bool {
	return request.Revision == c.Revision || request.Verb == "delete" || request.Subresource == "eviction" ||
		c.Type == history.Deleted && request.Verb != "create" && request.Subresource == "" && isTerminating(c)
}

// isLock is true of a ConfigMap or an Endpoints that serves as a Lease does today.
func isLock(c *history.Change) bool {
	return strings.Contains(string(c.Object), `"control-plane.alpha.kubernetes.io/leader":`)
}

func isTerminating(c *history.Change) bool {
	return strings.Contains(string(c.Object), `"deletionTimestamp":"`)
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// haltsItsParty is true of a fault that ends or suspends a process.
func haltsItsParty(kind string) bool {
	traits := scenario.TraitsOf(kind)
	return kind == scenario.FaultRewind || traits.Kills || traits.Keeps == scenario.KeptDown || traits.Keeps == scenario.KeptFrozen
}
