package explore

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/history"
)

// driftPlanner deletes and changes, behind the controller's back, each object that it has made for an owner.
type driftPlanner struct{}

const drift = "drift"

func (driftPlanner) families() []string { return []string{drift} }

func (driftPlanner) plans(s *exploredScenario, r *trace) (plans []*plan) {
	// made holds who made each object that is there, and writtenByOthers the ones that are not that client's alone.
	made, latest, writtenByOthers, planned := map[history.Key]string{}, map[history.Key]change{}, map[history.Key]bool{}, map[history.Key]bool{}
	var order []history.Key
	for stage, recorded := range r.stages {
		for _, c := range recorded.changes {
			switch latest[c.Key] = c; {
			case c.Type == history.Deleted:
				delete(made, c.Key)
			case c.Type == history.Created && c.client != "":
				made[c.Key], order = c.client, appendNew(order, c.Key)
			case c.client != "" && c.client != made[c.Key]:
				writtenByOthers[c.Key] = true
			}
		}
		for _, key := range order {
			client, c := made[key], latest[key]
			if client == "" || planned[key] || s.stages[stage].checkpoint == 0 || !s.looksAfter(r, client, c) {
				continue
			}
			if planned[key] = true; hasFinishedOwner(c, latest) {
				s.leaveOut("its owner has run to its end, and a controller may rightly look after it no more", key.String())
				continue
			}
			add := func(f driftFault, rank priority) {
				plans = append(plans, &plan{scenario: s, fault: f, client: client, stage: stage, atRest: true, target: key.String(), priority: rank})
			}
			f := driftFault{ref: r.ref(c.Change), group: c.Group, resource: c.Resource, name: c.Name}
			add(f, high)
			if f.field, f.merge = tampering(c.Change); f.field != "" && !writtenByOthers[key] {
				add(f, medium)
			}
		}
	}
	return dropMiddle(plans, mostSiblings, func(p *plan) string { return number.ReplaceAllString(p.target, "#") }, func(p *plan) string { return p.target })
}

// looksAfter reports whether a controller can be expected to put an object back. It cannot if it never looks at that kind
// again, and it may rightly refuse to make data or a password anew, or to run a Job once more.
func (s *exploredScenario) looksAfter(r *trace, client string, c change) bool {
	var object metav1.PartialObjectMetadata
	if c.Decode(&object) != nil || len(object.OwnerReferences) == 0 || c.Namespace != r.namespace || !strings.HasSuffix(r.ref(c.Change), "/"+c.Name) ||
		slices.Contains([]string{"PersistentVolumeClaim", "Secret", "Job", "ControllerRevision"}, c.Kind) {
		return false
	}
	_, isPod := history.Party(client).Pod()
	return !isPod && (r.seen[client][c.Key] || s.controller(client).Resync > 0 || len(r.watched[client]) == 0)
}

// hasFinishedOwner reports whether an object belongs to a resource that says it is complete, as a Job would.
func hasFinishedOwner(c change, latest map[history.Key]change) bool {
	var object metav1.PartialObjectMetadata
	if c.Decode(&object) != nil {
		return false
	}
	for _, candidate := range latest {
		var owner finishing
		owns := func(ref metav1.OwnerReference) bool { return ref.Kind == candidate.Kind && ref.Name == candidate.Name }
		if slices.ContainsFunc(object.OwnerReferences, owns) && candidate.Decode(&owner) == nil {
			return owner.hasFinished()
		}
	}
	return false
}

// finishing is the part of a resource that may say that it has run to its end.
type finishing struct {
	metav1.ObjectMeta `json:"metadata"`

	Status struct {
		Phase      string             `json:"phase"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (f *finishing) hasFinished() bool {
	return slices.ContainsFunc([]string{"Complete", "Completed", "Finished", "Succeeded"}, func(end string) bool {
		return f.Status.Phase == end || meta.IsStatusConditionTrue(f.Status.Conditions, end)
	})
}

// tampering gives a merge patch that changes what an object is for, and that field; or nothing.
func tampering(c *history.Change) (field, merge string) {
	const value = "changed-by-hand"
	first := func(of map[string]string, path ...string) (string, string) {
		if len(of) == 0 {
			return "", ""
		}
		key := slices.Min(slices.Collect(maps.Keys(of)))
		patch, _ := json.Marshal(map[string]string{key: value}) // A map of strings is always JSON.
		for _, name := range slices.Backward(path) {
			patch = fmt.Appendf(nil, "{%q:%s}", name, patch)
		}
		return strings.Join(append(path, key), "."), string(patch)
	}
	var (
		config   corev1.ConfigMap
		service  corev1.Service
		workload appsv1.Deployment
	)
	switch {
	case c.Group == "" && c.Kind == "ConfigMap" && c.Decode(&config) == nil && (config.Immutable == nil || !*config.Immutable):
		return first(config.Data, "data")
	case c.Group == "" && c.Kind == "Service" && c.Decode(&service) == nil:
		return first(service.Spec.Selector, "spec", "selector")
	// A workload that has been scaled to nothing is no autoscaler's doing.
	case c.Group == "apps" && c.Decode(&workload) == nil && workload.Spec.Replicas != nil && *workload.Spec.Replicas > 0:
		return "spec.replicas", `{"spec":{"replicas":0}}`
	}
	return "", ""
}

// driftFault deletes an object, unless it has a field to change.
type driftFault struct {
	ref, group, resource, name string
	field, merge               string
}

func (f driftFault) kind() string {
	if f.field == "" {
		return "deleted"
	}
	return "changed"
}

func (driftFault) family() string { return drift }

func (driftFault) effects() effects { return byUser }

func (f driftFault) describe(p *plan) string {
	return strings.TrimSpace(p.target+" "+f.field) + " " + f.kind() + " by hand, " + p.atStages()
}

func (f driftFault) tell(p *plan) string {
	return fmt.Sprintf("%s somebody %s %s, which %s had made", p.during(), f.kind(), strings.TrimSpace(p.target+" "+f.field), p.who())
}

func (driftFault) duration(*plan) time.Duration { return 0 }

func (f driftFault) write(w *scriptWriter) {
	if f.field == "" {
		w.plant(added{Verb: "delete", Target: f.ref})
	} else {
		w.plant(added{Verb: "patch", Target: f.ref, Merge: rawJSON(f.merge)})
	}
	w.span.Tampered = &outcome.Tampered{Group: f.group, Resource: f.resource, Name: f.name}
	w.judgeAgain(nil)
	w.end()
}

// blame takes a controller that leaves several objects as they are to do so for one reason.
func (f driftFault) blame(found *symptom) string {
	if len(found.differences) > 0 && strings.Contains(found.differences[0].Cause, "/"+f.name) {
		return "what is " + f.kind() + " by hand stays so"
	}
	return ""
}
