package explore

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/runtime/podrule"
	"github.com/seatrial/seatrial/internal/scenario"
)

// victim is a pod that a fault can be aimed at in every run, or one of several whose names are generated alike.
type victim struct {
	// name is for people: "pod/db-0" or "pod/web-*".
	name string
	// ref and labels choose it in a step.
	ref, labels string
	// runsProgram is false of a stub.
	runsProgram, hasDisk, owned bool
}

var podResource = schema.GroupResource{Resource: "pods"}

// victims gives the pods of the run's namespace that are running at the end of the entries, but for the middle of a series.
func (s *exploredScenario) victims(r *trace, namespace string, entries []history.Entry) (victims []victim) {
	live := map[string]*history.Change{}
	for _, entry := range entries {
		switch c := entry.Change; {
		case c == nil || c.Group != "" || c.Resource != podResource.Resource || c.Namespace != namespace || check.IsFixture(c):
		case c.Type == history.Deleted:
			delete(live, c.Name)
		default:
			live[c.Name] = c
		}
	}
	runsProgram := s.programTest()
	for _, name := range slices.Sorted(maps.Keys(live)) {
		var pod corev1.Pod
		if live[name].Decode(&pod) != nil || pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil {
			continue
		}
		v := victim{name: history.PodParty(r.glob(podResource, name)).String(), ref: r.ref(live[name]), runsProgram: runsProgram(&pod)}
		v.owned = len(pod.OwnerReferences) > 0
		v.hasDisk = slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil || volume.EmptyDir != nil
		})
		if !strings.Contains(v.ref, "/") {
			// A label whose value is random would choose nothing in another run.
			maps.DeleteFunc(pod.Labels, func(_, value string) bool {
				return r.glob(podResource, value) != value && strings.Contains(name, value)
			})
			delete(pod.Labels, "pod-template-hash")
			if v.labels = labels.Set(pod.Labels).String(); v.labels == "" {
				continue
			}
		}
		victims = appendNew(victims, v)
	}
	return dropMiddle(victims, mostSiblings, func(v victim) string { return number.ReplaceAllString(v.name, "#") }, func(v victim) string { return v.name })
}

// programTest gives the test of whether a pod runs a program. It takes a rule that chooses by owner
// to apply, since a plan that is not felt costs only time.
func (s *exploredScenario) programTest() func(*corev1.Pod) bool {
	var written []scenario.PodRule
	var owners []string
	for _, pending := range s.Scenario.Pods {
		rule := pending.Preview()
		written = append(written, rule)
		if rule.Runtime != "" && rule.Runtime != podrule.Stub {
			owners = append(owners, rule.Owner)
		}
	}
	rules, err := podrule.Compile(written)
	return func(pod *corev1.Pod) bool {
		return err != nil || slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
			return rules.Choose(pod, &c, owners).Runtime != podrule.Stub
		})
	}
}
