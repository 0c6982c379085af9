package node

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
)

// warning is an Event that says why an object is stuck, or what has gone wrong with a container.
type warning struct {
	about                      corev1.ObjectReference
	component, reason, message string
}

// eventType is Normal for the few of these that a kubelet does not count as warnings.
func (w warning) eventType() string {
	if w.reason == "Killing" || w.reason == "BackOff" {
		return corev1.EventTypeNormal
	}
	return corev1.EventTypeWarning
}

func referenceTo(kind string, object metav1.Object) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: "v1", Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID()}
}

// recordWarning tries once: events are allowed to be lost, and the logbook has it.
func (s *runScope) recordWarning(ctx context.Context, w warning) error {
	s.note("%s: %s: %s", history.Key{Kind: w.about.Kind, Name: w.about.Name}, w.reason, w.message)
	now := metav1.Now()
	_, _ = s.client.CoreV1().Events(w.about.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: w.about.Name + "-", Labels: map[string]string{history.HarnessLabel: "true"}},
		InvolvedObject: w.about,
		Type:           w.eventType(),
		Reason:         w.reason,
		Message:        w.message,
		Source:         corev1.EventSource{Component: w.component},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}, metav1.CreateOptions{})
	return nil
}

// Stuck holds why containers cannot start. It is safe for concurrent use, and from a tenancy's Fail.
type Stuck struct{ causes sync.Map }

// List has a sentence for each such container.
func (s *Stuck) List() (all []string) {
	for _, cause := range s.causes.Range {
		all = append(all, cause.(string))
	}
	slices.Sort(all)
	return all
}
