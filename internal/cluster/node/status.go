package node

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// podStatus describes a pod as a kubelet does, and writes that to the API.
type podStatus struct {
	*boundPod
	sandbox    *podSandbox
	volumes    *podVolumes
	containers *podContainers

	// unready is set while a fault fails the pod's readiness.
	unready bool
	// last is the last that was handed to the outbox.
	last corev1.PodStatus
	// outbox is shared with writes, which flushes it.
	outbox outbox
	writes *queue[*podStatus]
}

// report hands the pod's status to the outbox if it has changed, or if someone
// has written over it, and has the pod deleted once that is all that remains.
func (ps *podStatus) report() {
	if ps.ctx.Err() != nil || ps.away.Load() {
		return
	}
	status := ps.describe()
	changed := !reflect.DeepEqual(status, ps.last) || ps.outbox.overwritten(ps.pod)
	remove := ps.containers.over && ps.pod.DeletionTimestamp != nil
	if changed {
		ps.last = status
		ps.outbox.put(status)
	}
	if remove {
		ps.outbox.askRemoval()
	}
	if changed || remove {
		ps.writes.add(ps)
	}
}

// describe gives the parts of the pod's status that are a kubelet's.
func (ps *podStatus) describe() corev1.PodStatus {
	status := corev1.PodStatus{
		ObservedGeneration: ps.pod.Generation,
		HostIP:             hostIP,
		HostIPs:            []corev1.HostIP{{IP: hostIP}},
		StartTime:          &ps.began,
	}
	if ps.sandbox.address.IsValid() {
		status.PodIP = ps.sandbox.address.String()
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	if ps.containers.expired {
		status.Reason, status.Message = "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
	}
	var incomplete, unready []string
	for _, c := range ps.containers.all {
		s := ps.describeContainer(c)
		if c.role == regular {
			status.ContainerStatuses = append(status.ContainerStatuses, s)
		} else {
			status.InitContainerStatuses = append(status.InitContainerStatuses, s)
		}
		if !ps.containers.passed(c) {
			incomplete = append(incomplete, c.name)
		}
		if c.role != initial && !s.Ready {
			unready = append(unready, c.name)
		}
	}
	slices.SortFunc(status.ContainerStatuses, func(a, b corev1.ContainerStatus) int { return strings.Compare(a.Name, b.Name) })
	status.Phase = ps.phase(status.ContainerStatuses)
	status.Conditions = ps.conditions(status.Phase, incomplete, unready)
	return status
}

func (ps *podStatus) describeContainer(c *container) corev1.ContainerStatus {
	spec := ps.spec(c)
	ready := c.running != nil && c.running.ready()
	s := corev1.ContainerStatus{
		Name:                 c.name,
		Image:                spec.Image,
		State:                c.state,
		LastTerminationState: c.lastState,
		RestartCount:         max(c.starts-1, 0),
		Ready:                ready && !ps.unready,
		Started:              ptr.To(c.running != nil && c.running.startedUp(spec)),
	}
	if c.role == initial {
		s.Ready = c.succeeded()
	}
	if i := c.latest; i != nil {
		s.ContainerID, s.Image, s.ImageID = i.id, i.image, imageID(i.image)
		s.Resources, s.AllocatedResources = &spec.Resources, spec.Resources.Requests
	}
	switch {
	case c.running != nil || c.state.Terminated != nil:
	case ps.containers.over && c.lastState.Terminated != nil:
		s.State, s.LastTerminationState = c.lastState, corev1.ContainerState{}
	case ps.containers.over && ps.pod.DeletionTimestamp != nil:
		s.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: 137, Reason: "ContainerStatusUnknown", Message: "The container could not be located when the pod was terminated",
		}}
	case c.state.Waiting == nil:
		s.State.Waiting = &corev1.ContainerStateWaiting{Reason: creatingReason(ps.pod), Message: ps.volumes.obstacle}
	}
	return s
}

// creatingReason is what a container waits for while nothing is wrong with it.
func creatingReason(pod *corev1.Pod) string {
	if len(pod.Spec.InitContainers) > 0 {
		return "PodInitializing"
	}
	return "ContainerCreating"
}

// imageID makes up a digest that changes when the image does.
func imageID(image string) string {
	if strings.Contains(image, "@") {
		return image
	}
	name := image
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		name = image[:colon]
	}
	return fmt.Sprintf("%s@sha256:%x", name, sha256.Sum256([]byte(image)))
}

func (ps *podStatus) phase(regulars []corev1.ContainerStatus) corev1.PodPhase {
	unsuccessful := func(s corev1.ContainerStatus) bool {
		return s.State.Terminated == nil || s.State.Terminated.ExitCode != 0
	}
	neverRan := func(s corev1.ContainerStatus) bool {
		return s.State.Waiting != nil && s.LastTerminationState.Terminated == nil
	}
	switch {
	case finished(ps.pod):
		return ps.pod.Status.Phase
	case ps.containers.over && (ps.containers.expired || slices.ContainsFunc(regulars, unsuccessful)):
		return corev1.PodFailed
	case ps.containers.over:
		return corev1.PodSucceeded
	case slices.ContainsFunc(regulars, neverRan):
		return corev1.PodPending
	}
	return corev1.PodRunning
}

// conditions are in the kubelet's order and words. incomplete names the init
// containers that have yet to pass, and unready the others that are not ready.
func (ps *podStatus) conditions(phase corev1.PodPhase, incomplete, unready []string) []corev1.PodCondition {
	holds := func(kind corev1.PodConditionType, yes bool) corev1.PodCondition {
		if yes {
			return corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue}
		}
		return corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse}
	}
	begun := slices.ContainsFunc(ps.containers.all, func(c *container) bool { return c.role == regular && c.starts > 0 })
	initialized := holds(corev1.PodInitialized, begun || len(incomplete) == 0)
	if initialized.Status == corev1.ConditionFalse {
		initialized.Reason, initialized.Message = "ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %s", incomplete)
	}
	containers := holds(corev1.ContainersReady, len(unready) == 0)
	switch {
	case phase == corev1.PodSucceeded:
		containers.Status, containers.Reason, initialized.Reason = corev1.ConditionFalse, "PodCompleted", "PodCompleted"
	case phase == corev1.PodFailed:
		containers.Status, containers.Reason = corev1.ConditionFalse, "PodFailed"
	case len(unready) > 0:
		containers.Reason, containers.Message = "ContainersNotReady", fmt.Sprintf("containers with unready status: %s", unready)
	}
	ready := containers
	ready.Type = corev1.PodReady
	if gates := closedGates(ps.pod); ready.Status == corev1.ConditionTrue && gates != "" {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionFalse, "ReadinessGatesNotReady", gates
	}

	all := []corev1.PodCondition{
		holds(corev1.PodReadyToStartContainers, ps.sandbox.address.IsValid() && !ps.containers.over), initialized, ready, containers, holds(corev1.PodScheduled, true),
	}
	for i := range all {
		all[i].ObservedGeneration, all[i].LastTransitionTime = ps.pod.Generation, metav1.Now()
		if before := findCondition(ps.last.Conditions, all[i].Type); before != nil && before.Status == all[i].Status {
			all[i].LastTransitionTime = before.LastTransitionTime
		}
	}
	return all
}

func closedGates(pod *corev1.Pod) string {
	var reasons []string
	for _, gate := range pod.Spec.ReadinessGates {
		if c := findCondition(pod.Status.Conditions, gate.ConditionType); c == nil {
			reasons = append(reasons, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		} else if c.Status != corev1.ConditionTrue {
			reasons = append(reasons, fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %s", gate.ConditionType, c.Status))
		}
	}
	return strings.Join(reasons, ", ")
}

func findCondition(conditions []corev1.PodCondition, kind corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return &conditions[i]
	}
	return nil
}

// setCondition keeps the time of the last transition if this is none.
func setCondition(conditions *[]corev1.PodCondition, condition corev1.PodCondition) {
	before := findCondition(*conditions, condition.Type)
	if before == nil {
		*conditions = append(*conditions, condition)
		return
	}
	if before.Status == condition.Status {
		condition.LastTransitionTime = before.LastTransitionTime
	}
	*before = condition
}
