package controlplane

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
)

// controllers are the built-in ones that need no machine. Package node stands in for the rest.
var controllers = []string{
	"clusterrole-aggregation-controller",
	"cronjob-controller",
	"daemonset-controller",
	"deployment-controller",
	"disruption-controller",
	"ephemeral-volume-controller",
	"garbage-collector-controller",
	"job-controller",
	"namespace-controller",
	"persistentvolumeclaim-protection-controller",
	"pod-garbage-collector-controller",
	"replicaset-controller",
	"replicationcontroller-controller",
	"resourcequota-controller",
	"serviceaccount-controller",
	"serviceaccount-token-controller",
	"statefulset-controller",
	"ttl-after-finished-controller",
}

// manager is the plane's kube-controller-manager.
type manager struct {
	plane *Plane
	child child
}

// start returns once the controllers are at work.
func (m *manager) start(ctx context.Context) error {
	files := m.plane.credentials
	m.child.env = []string{"GOGC=200"}
	m.child.args = []string{
		"--kubeconfig=" + files.path(managerConfigFile),
		"--root-ca-file=" + files.path(authorityFile),
		"--service-account-private-key-file=" + files.path(accountKeyFile),
		"--controllers=" + strings.Join(controllers, ","),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=5000",
		"--kube-api-burst=10000",
	}
	m.followCRDs()
	if err := m.child.start(); err != nil {
		return err
	}
	firstWork := history.Key{Kind: "ServiceAccount", Namespace: metav1.NamespaceDefault, Name: defaultAccount}
	if _, err := m.plane.feed.await(ctx, func(change *history.Change) bool { return change.Key == firstWork }); err != nil {
		return fmt.Errorf("wait for the controller manager: %w", err)
	}
	return nil
}

// followCRDs restarts the manager whenever a new CRD is served, since the garbage
// collector looks for new kinds only as it starts and every 30 s.
func (m *manager) followCRDs() {
	// The feed's lock guards known.
	known, added := map[string]bool{}, make(chan struct{}, 1)
	m.plane.feed.follow(&follower{wants: isCRD, put: func(change *history.Change) {
		switch {
		case change.Type == history.Deleted:
			delete(known, change.UID)
		case !known[change.UID] && established(change):
			known[change.UID] = true
			if change.Type != history.Existing {
				nudge(added)
			}
		}
	}})
	m.plane.background.Go(func() {
		for {
			select {
			case <-added:
				m.learnKinds()
			case <-m.plane.Done():
				return
			}
		}
	})
}

func (m *manager) learnKinds() {
	ctx, cancel := m.plane.bound(context.Background())
	defer cancel()
	// If the API server is away, the manager is restarted when it returns.
	if m.plane.awaitDiscovery(ctx) != nil {
		return
	}
	if err := m.child.restart(); err != nil {
		m.plane.end(err)
	}
}
