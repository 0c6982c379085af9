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
	"github.com/seatrial/seatrial/controllers/internal/notice"
)

// announce sees to it that an operation's stored phase has its Event. Unless the phase
// is fresh it looks first, so that a new leader writes nothing where nothing is missing.
func (o *operations) announce(ctx context.Context, op *v1.AppOperation, fresh bool) error {
	status := op.Status
	due := notice.Notice{
		Name: fmt.Sprintf("%s.%s.%s", shortName(op.Name), op.UID, strings.ToLower(string(status.Phase))), Kind: operationKind.Kind, Subject: op,
		Type: corev1.EventTypeNormal, Reason: string(status.Phase), Message: status.Message,
		Time: cmp.Or(status.FinishedAt, status.StartedAt, &metav1.MicroTime{Time: time.Now()}).Time,
	}
	key := client.ObjectKeyFromObject(op)
	if told, _ := o.told.Load(key); told == due.Name || status.Phase == "" || due.Expired() {
		return nil
	}
	if status.Phase == v1.PhaseFailed || status.Phase == v1.PhaseTimedOut {
		due.Type = corev1.EventTypeWarning
	}
	if fresh || o.live.Get(ctx, client.ObjectKey{Namespace: op.Namespace, Name: due.Name}, new(corev1.Event)) != nil {
		if err := due.Publish(ctx, o.live); err != nil {
			return failedTo("record an event for", op, err)
		}
	}
	o.told.Store(key, due.Name)
	return nil
}

// shortName leaves room for a suffix.
func shortName(name string) string {
	const room = 50
	return strings.TrimRight(name[:min(len(name), room)], ".-")
}
