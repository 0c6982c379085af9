package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario"
)

// NoRestart requires that none of the chosen pods which were there as the period began was deleted, or had a container start again.
func (p Period) NoRestart(ref scenario.Ref) error {
	lives, err := p.lives(ref)
	if err != nil {
		return err
	}
	var accounts [][]string
	judged, first := 0, 0
	for _, l := range lives {
		var pod corev1.Pod
		if l.was == nil || l.was.Decode(&pod) != nil || pod.DeletionTimestamp != nil || IsFinished(&pod) {
			continue
		}
		judged++
		if what, seq := restartOf(&pod, l.changes); what != "" {
			accounts, first = append(accounts, []string{l.String() + " " + what}), cmp.Or(first, seq)
		}
	}
	switch {
	case judged == 0:
		return &Inconclusive{Message: "there was no such pod at " + p.Since}
	case len(accounts) == 0:
		return nil
	}
	message := fmt.Sprintf("%d of %s restarted since %s", len(accounts), phrase.Count(judged, "pod"), p.Since)
	// A new template is the usual cause.
	all, err := p.lives(scenario.Ref{Kind: scenario.KindAll})
	for _, l := range all {
		if l.Group != "apps" || l.was == nil {
			continue
		}
		if lines, _ := p.account(l, func(path string) bool { return strings.HasPrefix(path, "spec.template") }); len(lines) > 0 {
			accounts = append(accounts, lines)
		}
	}
	return cmp.Or[error](err, &Violation{Message: message, Details: abridge(accounts), Seq: first})
}

// IsFinished reports whether a pod has run to its end.
func IsFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func restartOf(was *corev1.Pod, changes []history.Entry) (what string, seq int) {
	counts := map[string]int32{}
	for _, status := range slices.Concat(was.Status.InitContainerStatuses, was.Status.ContainerStatuses) {
		counts[status.Name] = status.RestartCount
	}
	for _, entry := range changes {
		var pod corev1.Pod
		if entry.Change.Type == history.Deleted || entry.Change.Decode(&pod) == nil && pod.DeletionTimestamp != nil {
			return "was deleted", entry.Seq
		}
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if status.RestartCount > counts[status.Name] {
				return "had its container " + status.Name + " started again", entry.Seq
			}
		}
		// A pod that has done its work may be cleared away.
		if pod.Status.Phase == corev1.PodSucceeded {
			break
		}
	}
	return "", 0
}
