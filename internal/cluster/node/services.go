package node

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/cluster/controlplane"
	"github.com/seatrial/seatrial/internal/cluster/node/endpoints"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
)

// publisher is the endpoints controllers, kube-proxy and the load balancer.
type publisher struct {
	*runScope
	mirror *mirror
	queue  *queue[objectName]
	// sandboxOf gives nil for a pod that is on no machine. Like published, it needs the mirror's mu.
	sandboxOf func(pod objectName) *podSandbox
	published map[objectName]*publication
	// routing is held from reading the mirror to telling the fabric, so that the newest state is told last.
	routing sync.Mutex
}

func newPublisher(m *mirror, sandboxOf func(objectName) *podSandbox) *publisher {
	pub := &publisher{runScope: m.runScope, mirror: m, sandboxOf: sandboxOf, published: map[objectName]*publication{}}
	pub.queue = newQueue(m, pub.sync)
	return pub
}

func keyOf(object controlplane.Object) history.Key {
	kind := object.GetObjectKind().GroupVersionKind()
	return history.Key{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

// publication is what the node has done on behalf of one Service. It belongs to the
// Service's pass in the queue, which holds the mirror's mu to change balancer or use lost.
type publication struct {
	service types.UID
	// balancer has the address of a LoadBalancer.
	balancer network.Host
	written  map[history.Key]controlplane.Object
	// lost holds the written objects that have since been deleted.
	lost []types.UID
}

func (pub *publisher) setBalancer(p *publication, balancer network.Host) {
	if p.balancer != nil {
		p.balancer.Close()
	}
	pub.mirror.mu.Lock()
	defer pub.mirror.mu.Unlock()
	p.balancer = balancer
}

func (pub *publisher) podChanged(old, pod *corev1.Pod) {
	for key, service := range pub.mirror.services {
		if old != nil && endpoints.Selects(service, old) || pod != nil && endpoints.Selects(service, pod) {
			pub.queue.add(key)
		}
	}
}

func (pub *publisher) unpublished(service objectName, deletion *history.Change) {
	if p := pub.published[service]; p != nil {
		p.lost = append(p.lost, types.UID(deletion.UID))
		pub.queue.add(service)
	}
}

// sync routes a Service's addresses and publishes its endpoints.
func (pub *publisher) sync(ctx context.Context, key objectName) error {
	pub.mirror.lock()
	service, p := pub.mirror.services[key], pub.published[key]
	pub.mirror.mu.Unlock()
	if p != nil && (service == nil || service.UID != p.service) {
		pub.setBalancer(p, nil)
		if err := pub.publish(ctx, p, nil); err != nil {
			return err
		}
		pub.mirror.mu.Lock()
		delete(pub.published, key)
		pub.mirror.mu.Unlock()
		p = nil
	}
	if service == nil {
		pub.failOn(pub.routeService(key))
		return nil
	}
	if p == nil {
		p = &publication{service: service.UID, written: map[history.Key]controlplane.Object{}}
	}

	pub.mirror.mu.Lock()
	pub.published[key] = p
	maps.DeleteFunc(p.written, func(_ history.Key, object controlplane.Object) bool { return slices.Contains(p.lost, object.GetUID()) })
	p.lost = nil
	selected := endpoints.Selected(service, maps.Values(pub.mirror.pods))
	zones := map[string]string{}
	for _, node := range pub.mirror.nodes {
		zones[node.Name] = node.Labels[corev1.LabelTopologyZone]
	}
	pub.mirror.mu.Unlock()

	if err := pub.allotBalancer(p, service); err != nil {
		pub.fail(err)
		return nil
	}
	pub.failOn(pub.routeService(key))
	// Putting back what the garbage collector removes would hold up a deletion in the foreground.
	if service.DeletionTimestamp != nil {
		return nil
	}
	var objects []controlplane.Object
	if endpoints.Managed(service) {
		objects = append(objects, endpoints.Legacy(service, selected))
		for _, slice := range endpoints.Slices(service, selected, zones) {
			objects = append(objects, slice)
		}
	}
	if err := pub.publish(ctx, p, objects); err != nil {
		return err
	}
	return pub.announceBalancer(ctx, p, service)
}

// publish makes a Service's objects in etcd the given ones. They cannot go
// through the API server, which refuses loopback addresses in them.
func (pub *publisher) publish(ctx context.Context, p *publication, objects []controlplane.Object) error {
	plane, surplus := pub.node.options.Plane, maps.Clone(p.written)
	for _, object := range objects {
		key := keyOf(object)
		delete(surplus, key)
		if before := p.written[key]; before == nil {
			object.SetUID(uuid.NewUUID())
			object.SetCreationTimestamp(metav1.Now())
			object.SetGeneration(1)
		} else {
			object.SetUID(before.GetUID())
			object.SetCreationTimestamp(before.GetCreationTimestamp())
			object.SetGeneration(before.GetGeneration())
			if reflect.DeepEqual(before, object) {
				continue
			}
			object.SetGeneration(before.GetGeneration() + 1)
		}
		if err := plane.Put(ctx, object); err != nil {
			return fmt.Errorf("publish %s: %w", key, err)
		}
		p.written[key] = object
	}
	for key, object := range surplus {
		if err := plane.Remove(ctx, object); err != nil {
			return fmt.Errorf("remove %s: %w", key, err)
		}
		delete(p.written, key)
	}
	return nil
}

// allotBalancer gives an address to a LoadBalancer that does not ask for another implementation.
func (pub *publisher) allotBalancer(p *publication, service *corev1.Service) error {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer || service.Spec.LoadBalancerClass != nil {
		pub.setBalancer(p, nil)
	} else if p.balancer == nil {
		// It is an address and no party: faults are on the pods behind it.
		balancer, err := pub.tenancy.Fabric.Attach("", nil)
		if err != nil {
			return fmt.Errorf("give service/%s an address: %w", service.Name, err)
		}
		pub.setBalancer(p, balancer)
	}
	return nil
}

// announceBalancer leaves alone a status that a controller under test has written.
func (pub *publisher) announceBalancer(ctx context.Context, p *publication, service *corev1.Service) error {
	if p.balancer == nil || len(service.Status.LoadBalancer.Ingress) > 0 {
		return nil
	}
	service = service.DeepCopy()
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: p.balancer.Address().String(), IPMode: ptr.To(corev1.LoadBalancerIPModeVIP)}}
	_, err := pub.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{FieldManager: "cloud-controller-manager"})
	if err != nil {
		return fmt.Errorf("give service/%s an address: %w", service.Name, err)
	}
	return nil
}

// close gives back the addresses of LoadBalancers, once the queue has stopped.
func (pub *publisher) close() {
	pub.mirror.mu.Lock()
	published := pub.published
	pub.published = map[objectName]*publication{}
	pub.mirror.mu.Unlock()
	for _, p := range published {
		pub.setBalancer(p, nil)
	}
}
