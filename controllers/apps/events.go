package apps

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// eventLifetime is how long an API server keeps an Event by default. That of an older phase may have come and gone.
const eventLifetime = time.Hour

// announce sees to it that an operation's stored phase has its Event. The name follows from
// the two, so there is one whichever operator stored the phase, and however many try. Unless
// the phase is fresh it looks first, so that a new leader writes nothing where nothing is missing.
func (o *operations) announce(ctx context.Context, op *v1.AppOperation, fresh bool) error {
	status := op.Status
	at := metav1.NewTime(cmp.Or(status.FinishedAt, status.StartedAt, &metav1.MicroTime{Time: time.Now()}).Time)
	name := fmt.Sprintf("%s.%s.%s", shortName(op.Name), op.UID, strings.ToLower(string(status.Phase)))
	key := client.ObjectKeyFromObject(op)
	if told, _ := o.told.Load(key); told == name || status.Phase == "" || time.Since(at.Time) >= eventLifetime {
		return nil
	}
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: op.Namespace, Name: name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: v1.GroupVersion.String(), Kind: operationKind.Kind, Namespace: op.Namespace, Name: op.Name, UID: op.UID,
		},
		Type: corev1.EventTypeNormal, Reason: string(status.Phase), Message: status.Message,
		Source: corev1.EventSource{Component: "seatrial-operator"},
		Count:  1, FirstTimestamp: at, LastTimestamp: at,
	}
	if status.Phase == v1.PhaseFailed || status.Phase == v1.PhaseTimedOut {
		event.Type = corev1.EventTypeWarning
	}
	if fresh || o.live.Get(ctx, client.ObjectKeyFromObject(event), new(corev1.Event)) != nil {
		if err := client.IgnoreAlreadyExists(o.live.Create(ctx, event)); err != nil {
			return failedTo("record an event for", op, err)
		}
	}
	o.told.Store(key, name)
	return nil
}

// shortName leaves room for a suffix.
func shortName(name string) string {
	const room = 50
	return strings.TrimRight(name[:min(len(name), room)], ".-")
}
