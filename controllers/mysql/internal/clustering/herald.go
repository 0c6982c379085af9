package clustering

import (
	"context"
	"fmt"
	"time"

	"k8s.io/klog/v2"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/notice"
)

// A herald makes an Event of each notice in a cluster's status, beside the loop and never in its way.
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
	for _, stored := range cluster.Status.Notices {
		due := notice.Notice{
			Name: fmt.Sprintf("%s.%x", cluster.Name, stored.Time.UnixMicro()), Kind: "MySQLCluster", Subject: cluster,
			Type: eventType(stored.Reason), Reason: stored.Reason, Message: stored.Message, Time: stored.Time.Time,
		}
		now[due.Name] = told[due.Name] || due.Expired()
		if !now[due.Name] && err == nil {
			limited, cancel := context.WithTimeout(ctx, h.APITimeout)
			err = due.Publish(limited, h.Client)
			cancel()
			now[due.Name] = err == nil
		}
	}
	return now, err
}
