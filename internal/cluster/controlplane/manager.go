package controlplane

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/seatrial/seatrial/internal/history"
)

// controllers are the built-in ones that need no machine. Package node stands in for the rest.
// These names came with Kubernetes 1.28, so package tools refuses an older one.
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
	// added counts the CRDs that have come to be served since the first start, and learnt those that it has caught up with.
	added, learnt atomic.Int64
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
				m.added.Add(1)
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
	defer m.learnt.Store(m.added.Load())
	ctx, cancel := m.plane.bound(context.Background())
	defer cancel()
	// If the API server is away, the manager is restarted when it returns.
	if m.plane.awaitDiscovery(ctx) != nil {
		return
	}
	err := m.child.restart()
	if err == nil {
		err = m.awaitCollector(ctx)
	}
	if err != nil {
		m.plane.end(err)
	}
}

// probe is an object that nobody but the garbage collector takes an interest in.
var probe = history.Key{Kind: "PodTemplate", Namespace: metav1.NamespaceSystem, Name: "seatrial-probe"}

func isProbe(change *history.Change) bool { return change.Key == probe }

// awaitCollector returns once the garbage collector has removed an orphan. It
// needs every kind listed before it begins, so it is the last controller to.
func (m *manager) awaitCollector(ctx context.Context) error {
	orphan := &corev1.PodTemplate{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: probe.Kind}, ObjectMeta: newMetadata(probe.Namespace, probe.Name)}
	orphan.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: probe.Kind, Name: "gone", UID: uuid.NewUUID()}}
	err := m.plane.write(ctx, registry+"podtemplates/"+probe.Namespace+"/"+probe.Name, orphan)
	if err == nil {
		_, err = m.plane.Flush(ctx)
	}
	if err == nil {
		err = m.await(ctx, func() bool { return len(m.plane.feed.find(isProbe)) == 0 })
	}
	if err != nil {
		return fmt.Errorf("wait for the garbage collector: %w", err)
	}
	return nil
}

// await returns once the manager has done something, or cannot for want of an API server.
func (m *manager) await(ctx context.Context, done func() bool) error {
	return poll(ctx, func() error {
		if !done() && !m.plane.apiServer.away.Load() {
			return errors.New("the controller manager is still starting")
		}
		return nil
	})
}
