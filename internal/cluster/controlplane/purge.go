package controlplane

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/history"
)

const (
	// eraseBatch keeps a transaction within the size of one request to etcd.
	eraseBatch = 1000
	// stragglerWindow outlasts any request that was in flight during a purge.
	stragglerWindow = time.Minute
	// compactEvery is how many revisions that nobody needs may pile up.
	compactEvery = 2000
	// releaseLimit bounds the wait for an API server that is away.
	releaseLimit = time.Second
)

// Purge removes a namespace, all that is in it, and the cluster-scoped objects
// whose history.RunLabel names it. It deletes their keys from etcd, so no
// finalizer, webhook or grace period has a say. The API server refuses whatever is sent
// there afterwards, and what a request in flight creates is removed too.
func (p *Plane) Purge(ctx context.Context, namespace string) error {
	if namespace == "" {
		return errors.New("purge: no namespace is named")
	}
	// The data of a plane that has ended goes with its directory.
	if p.Err() != nil {
		return nil
	}
	ctx, cancel := p.bound(ctx)
	defer cancel()
	if err := p.purge(ctx, namespace); err != nil {
		return fmt.Errorf("purge the namespace %s: %w", namespace, err)
	}
	return nil
}

func (p *Plane) purge(ctx context.Context, namespace string) error {
	if _, err := p.Flush(ctx); err != nil {
		return err
	}
	p.releaseNodePorts(ctx, namespace)
	p.purged.add(namespace)
	if err := p.closeNamespace(ctx, namespace); err != nil {
		return err
	}
	if err := p.erase(ctx, []string{registry + "namespaces/" + namespace}); err != nil {
		return err
	}
	if err := p.eraseAll(ctx, func(object *history.Change) bool { return runOf(object) == namespace }); err != nil {
		return err
	}
	return p.compact(ctx)
}

// closeNamespace returns once admission refuses new objects in a namespace, which it learns from a cache.
// It refuses one that is terminating at once, whereas it waits 50 ms for one that is missing.
func (p *Plane) closeNamespace(ctx context.Context, name string) error {
	key := registry + "namespaces/" + name
	stored := p.feed.find(func(o *history.Change) bool { return o.Group == "" && o.Kind == "Namespace" && o.Name == name })[key]
	if stored == nil {
		return nil
	}
	var namespace corev1.Namespace
	if err := stored.Decode(&namespace); err != nil {
		return err
	}
	// Without a deletion timestamp, the namespace controller leaves it alone.
	namespace.ResourceVersion, namespace.Status.Phase = "", corev1.NamespaceTerminating
	if err := p.write(ctx, key, &namespace); err != nil {
		return err
	}
	// An API server that is away admits nothing either.
	ctx, cancel := context.WithTimeout(ctx, releaseLimit)
	defer cancel()
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"}}
	for {
		if _, err := p.core.ConfigMaps(name).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
			return nil //nolint:nilerr // a refusal is what is waited for
		}
	}
}

// runOf returns the namespace with which an object is purged, if any.
func runOf(object *history.Change) string {
	switch {
	case object.Namespace != "":
		return object.Namespace
	case object.Kind == "IPAddress" && object.Group == networkingv1.GroupName:
		var address networkingv1.IPAddress
		if object.Decode(&address) == nil && address.Spec.ParentRef != nil {
			return address.Spec.ParentRef.Namespace
		}
	}
	return object.Labels[history.RunLabel]
}

// releaseNodePorts has the API server take back the ports of Services. Where that
// fails, it finds the leak by itself some minutes later.
func (p *Plane) releaseNodePorts(ctx context.Context, namespace string) {
	ctx, cancel := context.WithTimeout(ctx, releaseLimit)
	defer cancel()
	services := p.core.Services(namespace)
	for _, object := range p.feed.find(func(o *history.Change) bool { return o.Namespace == namespace && o.Kind == "Service" && o.Group == "" }) {
		var service corev1.Service
		if object.Decode(&service) != nil || service.Spec.Type != corev1.ServiceTypeNodePort && service.Spec.Type != corev1.ServiceTypeLoadBalancer {
			continue
		}
		if len(service.Finalizers) > 0 {
			_, _ = services.Patch(ctx, service.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		}
		_ = services.Delete(ctx, service.Name, metav1.DeleteOptions{})
	}
}

func (p *Plane) eraseAll(ctx context.Context, matches func(*history.Change) bool) error {
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(p.feed.find(matches))), eraseBatch) {
		if err := p.erase(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

// compact lets etcd forget the revisions from before the oldest run that goes on.
func (p *Plane) compact(ctx context.Context) error {
	// The margin is for the API server's own watches, which may be a little behind the feed.
	oldest := p.feed.oldestNeeded() - compactEvery
	if oldest-p.etcd.compacted.Load() < compactEvery {
		return nil
	}
	return p.etcd.compact(ctx, oldest)
}

// sweepStragglers removes what is written to a namespace after its purge.
func (p *Plane) sweepStragglers() {
	straggles := func(object *history.Change) bool { return p.purged.has(runOf(object)) }
	seen := make(chan struct{}, 1)
	p.feed.follow(&follower{
		wants: func(change *history.Change) bool { return change.Type == history.Created && straggles(change) },
		put:   func(*history.Change) { nudge(seen) },
	})
	p.background.Go(func() {
		for {
			select {
			case <-seen:
				if err := p.eraseAll(p.ctx, straggles); err != nil {
					p.end(fmt.Errorf("remove what a finished run left: %w", err))
				}
			case <-p.Done():
				return
			}
		}
	})
}

// purged holds the namespaces that were purged lately.
type purged struct {
	mu   sync.Mutex
	when map[string]time.Time
}

func (p *purged) add(namespace string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.when == nil {
		p.when = map[string]time.Time{}
	}
	now := time.Now()
	maps.DeleteFunc(p.when, func(_ string, at time.Time) bool { return now.Sub(at) > stragglerWindow })
	p.when[namespace] = now
}

func (p *purged) forget(namespace string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.when, namespace)
}

func (p *purged) has(namespace string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, has := p.when[namespace]
	return has
}
