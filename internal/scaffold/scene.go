package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
)

// scene is what a sample has brought about, at one moment of a run.
type scene struct {
	// namespace is the run's.
	namespace string
	// present is false once the sample has gone.
	present, hasStatus, hasConditions bool
	// execs is set once the operator has run a command in a pod.
	execs      bool
	statements []statement
	// made are the objects that the sample owns, or that the operator named after it.
	made []part
	pods []*corev1.Pod
	// stuck says why a pod or a workload does not run.
	stuck []string
	// refused are the objects that the operator tried in vain to make, as resource/name.
	refused []string
}

// part is an object that a sample has brought.
type part struct {
	history.Key
	owned, generated bool
}

// sceneOf reads a history in which the sample was applied at entries[from] or later.
func sceneOf(entries []history.Entry, from int, namespace string, s sample) scene {
	now := scene{namespace: namespace}
	objects, created, written := map[history.Key]*history.Change{}, map[history.Key]int64{}, map[int64]bool{}
	for _, entry := range entries {
		if r := entry.Request; r != nil && r.Party.IsController() {
			written[r.Revision] = written[r.Revision] || r.IsWrite()
			now.execs = now.execs || r.Verb == "exec"
		}
		switch change := entry.Change; {
		case !check.Stirs(entry) || check.IsFixture(change) || entry.Seq < from:
		case change.Type == history.Deleted:
			delete(objects, change.Key)
		case change.Type == history.Created:
			objects[change.Key], created[change.Key] = change, change.Revision
		case objects[change.Key] != nil:
			objects[change.Key] = change
		}
	}
	now.addRefusals(entries[from:], s)
	keys := slices.SortedFunc(maps.Keys(objects), func(a, b history.Key) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.Namespace, b.Namespace))
	})
	for _, key := range keys {
		// What etcd holds decodes.
		object, _ := objects[key].Unstructured()
		switch {
		case object == nil:
		case key.Kind == s.object.GetKind() && key.Name == s.object.GetName():
			now.present, now.hasStatus, now.statements = true, object.Object["status"] != nil, statementsOf(object.Object)
			now.statements = append(now.statements, omissionsOf(object.Object, s.version.AdditionalPrinterColumns)...)
			conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
			now.hasConditions = len(conditions) > 0
		case key.Group == "" && key.Kind == "Pod":
			now.addPod(objects[key])
		default:
			now.addWorkload(objects[key])
			owned := isOwnedBy(object, s.object)
			if owned || written[created[key]] && strings.Contains(key.Name, s.object.GetName()) {
				now.made = append(now.made, part{key, owned, object.GetGenerateName() != ""})
			}
		}
	}
	return now
}

// addRefusals notes the objects that the API server has never taken from the operator.
func (s *scene) addRefusals(entries []history.Entry, of sample) {
	reasons, taken := map[string]string{}, map[string]bool{of.definition.Spec.Names.Plural + "/" + of.object.GetName(): true}
	for _, entry := range entries {
		r := entry.Request
		if r == nil || !r.Party.IsController() || r.Resource == "events" || r.Subresource != "" || r.DryRun || r.Verb != "create" && r.Verb != "patch" {
			continue
		}
		ref := strings.TrimSuffix(r.Resource+"/"+r.Name, "/")
		if taken[ref] = taken[ref] || r.Accepted(); r.Refusal != "" {
			reasons[ref] = r.Refusal
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(reasons)) {
		if !taken[ref] {
			s.refused, s.stuck = append(s.refused, ref), append(s.stuck, fmt.Sprintf("%s is refused (%s)", ref, reasons[ref]))
		}
	}
}

func isOwnedBy(object, owner *unstructured.Unstructured) bool {
	for _, ref := range object.GetOwnerReferences() {
		if ref.Kind == owner.GetKind() && ref.Name == owner.GetName() {
			return true
		}
	}
	return false
}

func (s *scene) addPod(change *history.Change) {
	pod := &corev1.Pod{}
	if change.Decode(pod) != nil {
		return
	}
	s.pods = append(s.pods, pod)
	if pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodSucceeded {
		return
	}
	why := string(pod.Status.Phase)
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			why = c.Reason + ": " + c.Message
		}
	}
	for _, c := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if w := c.State.Waiting; w != nil {
			why = strings.TrimSuffix(w.Reason+": "+w.Message, ": ")
		}
	}
	s.stuck = append(s.stuck, fmt.Sprintf("%s does not run (%s)", change.Key, why))
}

func isWorkload(key history.Key) bool {
	return key.Group == appsv1.GroupName && (key.Kind == "Deployment" || key.Kind == "StatefulSet")
}

func (s *scene) addWorkload(change *history.Change) {
	// A StatefulSet has these fields too.
	var w appsv1.Deployment
	if isWorkload(change.Key) && change.Decode(&w) == nil && w.Status.Replicas == 0 && (w.Spec.Replicas == nil || *w.Spec.Replicas > 0) {
		s.stuck = append(s.stuck, fmt.Sprintf("%s has no pods", change.Key))
	}
}

// serving are the pods that are meant to go on running.
func (s scene) serving() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.pods), func(pod *corev1.Pod) bool { return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways })
}

// containers names the first of each serving pod.
func (s scene) containers() (names []string) {
	for _, pod := range s.serving() {
		names = appendNew(names, pod.Spec.Containers[0].Name)
	}
	return names
}

// keeps reports whether the sample has each of the conditions, and says that it is well.
func (s scene) keeps(promises []string) bool {
	return s.outcome() == up && healthOf(s.statements) == healthy && !slices.ContainsFunc(promises, func(condition string) bool {
		return !slices.ContainsFunc(s.statements, func(said statement) bool { return said.wanted.Condition == condition })
	})
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// outcome sums up a scene.
type outcome int

const (
	// up: all that the sample brought runs, and it says nothing to the contrary.
	up outcome = iota
	// hollow: its pods run, but it is not ready. That takes the application, which a stub is not.
	hollow
	// idle: the operator did nothing about it that shows.
	idle
	// dead: a pod does not run, or it has none and says that it is not ready.
	dead
)

func (s scene) outcome() outcome {
	unready := slices.ContainsFunc(s.serving(), func(pod *corev1.Pod) bool { return !isReady(pod) })
	switch {
	case len(s.stuck) > 0 || !s.present:
		return dead
	case healthOf(s.statements) > healthy && len(s.serving()) == 0:
		return dead
	case healthOf(s.statements) > healthy || unready:
		return hollow
	case !s.hasStatus && len(s.made)+len(s.pods) == 0:
		return idle
	}
	return up
}

// complaints say what is not well.
func (s scene) complaints() []string {
	complaints := slices.Clone(s.stuck)
	for _, statement := range s.statements {
		if statement.health > healthy {
			complaints = append(complaints, statement.said)
		}
	}
	return complaints
}

// resembles is true of two scenes that would give the same scenario.
func (s scene) resembles(other scene) bool {
	return s.outcome() == other.outcome() && s.hasStatus == other.hasStatus && slices.Equal(s.made, other.made) &&
		slices.EqualFunc(s.statements, other.statements, func(a, b statement) bool { return a.now == b.now }) &&
		slices.EqualFunc(s.pods, other.pods, func(a, b *corev1.Pod) bool {
			return a.Name == b.Name && a.Status.Phase == b.Status.Phase && isReady(a) == isReady(b)
		})
}
