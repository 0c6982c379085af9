package clustering

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// Component is the source of the clusters' events.
const Component = "seatrial-operator"

// eventLifetime is how long an API server keeps an Event by default. That of an
// older notice may have come and gone.
const eventLifetime = time.Hour

// A herald makes an Event of each notice in a cluster's status, beside the loop
// and never in its way. The Event's name follows from the notice, so there is one
// of it whichever operator stored the notice, and however many try.
type herald struct {
	Config
	// latest holds the newest version of the cluster that has not been looked at.
	latest chan *v1.MySQLCluster
}

func newHerald(config Config) *herald {
	return &herald{Config: config, latest: make(chan *v1.MySQLCluster, 1)}
}

// show never blocks, as only the loop calls it.
func (h *herald) show(cluster *v1.MySQLCluster) {
	select {
	case <-h.latest:
	default:
	}
	h.latest <- cluster
}

func (h *herald) run(ctx context.Context) {
	var told map[string]bool
	for {
		select {
		case <-ctx.Done():
			return
		case cluster := <-h.latest:
			var err error
			if told, err = h.tell(ctx, cluster, told); err == nil || ctx.Err() != nil {
				continue
			}
			klog.FromContext(ctx).Error(err, "Could not record an event")
		}
		select {
		case <-ctx.Done():
		case <-time.After(h.Interval):
		}
	}
}

// tell creates the Events that are not among those told, and returns the names of those that now are.
func (h *herald) tell(ctx context.Context, cluster *v1.MySQLCluster, told map[string]bool) (_ map[string]bool, err error) {
	now := map[string]bool{}
	for _, notice := range cluster.Status.Notices {
		name := fmt.Sprintf("%s.%x", cluster.Name, notice.Time.UnixMicro())
		now[name] = told[name] || time.Since(notice.Time.Time) >= eventLifetime
		if !now[name] && err == nil {
			err = h.create(ctx, cluster, name, notice)
			now[name] = err == nil
		}
	}
	return now, err
}

func (h *herald) create(ctx context.Context, cluster *v1.MySQLCluster, name string, notice v1.Notice) error {
	ctx, cancel := context.WithTimeout(ctx, h.APITimeout)
	defer cancel()
	at := metav1.NewTime(notice.Time.Time)
	err := h.Client.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: v1.GroupVersion.String(), Kind: "MySQLCluster", Namespace: cluster.Namespace, Name: cluster.Name, UID: cluster.UID,
		},
		Type: eventType(notice.Reason), Reason: notice.Reason, Message: notice.Message,
		Source: corev1.EventSource{Component: Component},
		Count:  1, FirstTimestamp: at, LastTimestamp: at,
	})
	return client.IgnoreAlreadyExists(err)
}
