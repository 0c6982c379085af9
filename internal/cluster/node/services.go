package node

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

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

func keyOf(object controlplane.Object) history.Key {
	kind := object.GetObjectKind().GroupVersionKind()
	return history.Key{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

// publication is what the node has done on behalf of one Service. It belongs to the
// Service's pass in the queue, which holds the tenant's mu to change balancer or use lost.
type publication struct {
	service types.UID
	// balancer has the address of a LoadBalancer.
	balancer network.Host
	written  map[history.Key]controlplane.Object
	// lost holds the written objects that have since been deleted.
	lost []types.UID
}

func (t *Tenant) setBalancer(p *publication, balancer network.Host) {
	if p.balancer != nil {
		p.balancer.Close()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	p.balancer = balancer
}

func (t *Tenant) backendChanged(old, pod *corev1.Pod) {
	for key, service := range t.mirror.services {
		if old != nil && endpoints.Selects(service, old) || pod != nil && endpoints.Selects(service, pod) {
			t.services.add(key)
		}
	}
}

func (t *Tenant) unpublished(service objectName, deletion *history.Change) {
	if p := t.published[service]; p != nil {
		p.lost = append(p.lost, types.UID(deletion.UID))
		t.services.add(service)
	}
}

// syncService routes a Service's addresses and publishes its endpoints.
func (t *Tenant) syncService(ctx context.Context, key objectName) error {
	t.lock()
	service, p := t.mirror.services[key], t.published[key]
	t.mu.Unlock()
	if p != nil && (service == nil || service.UID != p.service) {
		t.setBalancer(p, nil)
		if err := t.publish(ctx, p, nil); err != nil {
			return err
		}
		t.mu.Lock()
		delete(t.published, key)
		t.mu.Unlock()
		p = nil
	}
	if service == nil {
		t.failOn(t.routeService(key))
		return nil
	}
	if p == nil {
		p = &publication{service: service.UID, written: map[history.Key]controlplane.Object{}}
	}

	t.mu.Lock()
	t.published[key] = p
	maps.DeleteFunc(p.written, func(_ history.Key, object controlplane.Object) bool { return slices.Contains(p.lost, object.GetUID()) })
	p.lost = nil
	selected := endpoints.Selected(service, maps.Values(t.mirror.pods))
	zones := map[string]string{}
	for _, node := range t.mirror.nodes {
		zones[node.Name] = node.Labels[corev1.LabelTopologyZone]
	}
	t.mu.Unlock()

	if err := t.allotBalancer(p, service); err != nil {
		t.fail(err)
		return nil
	}
	t.failOn(t.routeService(key))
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
	if err := t.publish(ctx, p, objects); err != nil {
		return err
	}
	return t.announceBalancer(ctx, p, service)
}

// publish makes a Service's objects in etcd the given ones. They cannot go
// through the API server, which refuses loopback addresses in them.
func (t *Tenant) publish(ctx context.Context, p *publication, objects []controlplane.Object) error {
	plane, surplus := t.node.options.Plane, maps.Clone(p.written)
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
func (t *Tenant) allotBalancer(p *publication, service *corev1.Service) error {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer || service.Spec.LoadBalancerClass != nil {
		t.setBalancer(p, nil)
	} else if p.balancer == nil {
		// It is an address and no party: faults are on the pods behind it.
		balancer, err := t.tenancy.Fabric.Attach("", nil)
		if err != nil {
			return fmt.Errorf("give service/%s an address: %w", service.Name, err)
		}
		t.setBalancer(p, balancer)
	}
	return nil
}

// announceBalancer leaves alone a status that a controller under test has written.
func (t *Tenant) announceBalancer(ctx context.Context, p *publication, service *corev1.Service) error {
	if p.balancer == nil || len(service.Status.LoadBalancer.Ingress) > 0 {
		return nil
	}
	service = service.DeepCopy()
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: p.balancer.Address().String(), IPMode: ptr.To(corev1.LoadBalancerIPModeVIP)}}
	_, err := t.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{FieldManager: "cloud-controller-manager"})
	if err != nil {
		return fmt.Errorf("give service/%s an address: %w", service.Name, err)
	}
	return nil
}
