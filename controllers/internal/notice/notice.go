// Package notice makes Events of what a status records. Such an Event is named after
// the record, so there is one of it whichever operator stored that, and however many try.
package notice

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// Component is the source of the operator's Events.
const Component = "seatrial-operator"

// A Notice is an Event that is due. Name is the Event's, and Kind that of its subject.
type Notice struct {
	Name, Kind            string
	Subject               metav1.Object
	Type, Reason, Message string
	Time                  time.Time
}

// Expired reports whether the Event may have come and gone. By default an API server keeps one for an hour.
func (n Notice) Expired() bool { return time.Since(n.Time) >= time.Hour }

// Publish creates the Event, unless it exists.
func (n Notice) Publish(ctx context.Context, api client.Writer) error {
	namespace, at := n.Subject.GetNamespace(), metav1.NewTime(n.Time)
	return client.IgnoreAlreadyExists(api.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: n.Name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: v1.GroupVersion.String(), Kind: n.Kind, Namespace: namespace, Name: n.Subject.GetName(), UID: n.Subject.GetUID(),
		},
		Type: n.Type, Reason: n.Reason, Message: n.Message,
		Source: corev1.EventSource{Component: Component},
		Count:  1, FirstTimestamp: at, LastTimestamp: at,
	}))
}
