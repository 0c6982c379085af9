package cause

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
)

// podsNotCreated tells of the built-in controllers' refused writes, which pass through no proxy.
func podsNotCreated(s *scene) (notes []string) {
	for _, entry := range s.objects {
		var event corev1.Event
		if entry.Change.Kind != "Event" || entry.Change.Decode(&event) != nil || event.Reason != "FailedCreate" {
			continue
		}
		owner := event.InvolvedObject
		if s.has(owner.Kind, owner.Name) && !s.createdPodAfter(owner, entry.At) {
			_, reason, _ := strings.Cut(event.Message, ": ")
			notes = append(notes, fmt.Sprintf("%s could not create a pod: %s", history.Key{Kind: owner.Kind, Name: owner.Name}, reason))
		}
	}
	return notes
}

// createdPodAfter allows for an Event's being written a moment after what it tells of.
func (s *scene) createdPodAfter(owner corev1.ObjectReference, event time.Time) bool {
	const lag = 200 * time.Millisecond
	return slices.ContainsFunc(s.Entries, func(entry history.Entry) bool {
		var pod metav1.PartialObjectMetadata
		change := entry.Change
		return change != nil && change.Kind == "Pod" && change.Type == history.Created && entry.At.After(event.Add(-lag)) && change.Decode(&pod) == nil &&
			slices.ContainsFunc(pod.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID })
	})
}

const addToBefore = "if nothing in the run is meant to make it, add it to `before`"

func podsNotScheduled(s *scene) (notes []string) {
	for _, pod := range s.pods {
		if pod.Spec.NodeName != "" {
			continue
		}
		if scheduler := pod.Spec.SchedulerName; scheduler != corev1.DefaultSchedulerName {
			notes = append(notes, fmt.Sprintf("%s waits for the scheduler %q: run that under `controllers`, since only the default one is simulated", s.party(pod), scheduler))
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Type != corev1.PodScheduled || condition.Reason != corev1.PodReasonUnschedulable {
				continue
			}
			advice := "change what the pod asks for, or label or add a Node in `before`"
			if strings.Contains(condition.Message, "not found") {
				advice = addToBefore
			} else if strings.Contains(condition.Message, "unbound") {
				advice = "add its claim's StorageClass, or a PersistentVolume, to `before`"
			}
			notes = append(notes, fmt.Sprintf("%s is unschedulable: %s; %s", s.party(pod), strings.TrimSuffix(condition.Message, "."), advice))
		}
	}
	return notes
}

func containersOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func containersNotStarted(s *scene) (notes []string) {
	for _, stuck := range s.Stuck {
		if strings.Contains(stuck, "ErrImage") && !strings.Contains(stuck, "`images`") {
			stuck += "; `images` says where an image comes from"
		}
		notes = append(notes, stuck)
	}
	for _, pod := range s.pods {
		for _, container := range containersOf(pod) {
			waiting, subject := container.State.Waiting, fmt.Sprintf("container %s of %s has not started: ", container.Name, s.party(pod))
			if waiting == nil || waiting.Message == "" || slices.ContainsFunc(s.Stuck, func(stuck string) bool { return strings.HasPrefix(stuck, subject) }) {
				continue
			}
			switch waiting.Reason {
			case "ContainerCreating", "PodInitializing":
				notes = append(notes, fmt.Sprintf("%s waits for a volume: %s; %s", s.party(pod), waiting.Message, addToBefore))
			case "CreateContainerConfigError":
				notes = append(notes, subject+waiting.Message+"; "+addToBefore)
			case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull":
				// Any other failure to pull is among those that are stuck.
				notes = append(notes, fmt.Sprintf("%sa `pods` rule has `pullFails` for its image, %s", subject, container.Image))
			}
		}
	}
	return notes
}

func containersThatKeepExiting(s *scene) (notes []string) {
	for _, pod := range s.pods {
		for _, container := range containersOf(pod) {
			party, exit := s.party(pod), container.State.Terminated
			if exit == nil {
				exit = container.LastTerminationState.Terminated
			} else if exit.ExitCode == 0 && slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container.Name }) {
				continue
			}
			if exit == nil || !s.keepsExiting(party, container.Name) {
				continue
			}
			note := fmt.Sprintf("container %s of %s keeps exiting, with status %d", container.Name, party, exit.ExitCode)
			if exit.Reason == "OOMKilled" {
				note += " (OOMKilled)"
			}
			if last := s.Logs.Tail(party.LogSource(container.Name), 1); len(last) > 0 {
				note += "; its log ends: " + abridge(last[0].Text)
			} else {
				note += "; it prints nothing, so see its `pods` rule and its probes"
			}
			notes = append(notes, note)
		}
	}
	return notes
}

// keepsExiting is true of a container that has ended twice since its pod was made or a fault
// hit that, unless it has by now outlived its previous start by far.
func (s *scene) keepsExiting(pod history.Party, container string) bool {
	var exits int
	var began time.Time
	var lived time.Duration
	for _, entry := range s.Entries {
		switch change, process := entry.Change, entry.Process; {
		case entry.Fault != nil && slices.Contains(entry.Fault.Parties, pod),
			change != nil && change.Kind == "Pod" && change.Type == history.Created && strings.HasSuffix(pod.String(), "/"+change.Name):
			exits = 0
		case process == nil || process.Party != pod || process.Container != container:
		case process.Phase == history.Began:
			began = entry.At
		default:
			exits, lived, began = exits+1, entry.At.Sub(began), time.Time{}
		}
	}
	return exits >= 2 && (began.IsZero() || s.At.Sub(began) < 2*lived+time.Second)
}

// abridge cuts between words, so that no part of a secret is left where the whole would be redacted.
func abridge(line string) string {
	const longest = 200
	if len(line) <= longest {
		return line
	}
	return line[:max(0, strings.LastIndexByte(line[:longest], ' '))] + " ..."
}
