package launcher

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// route turns the place where a webhook was meant to be called into one that leads to its controller.
func (l *Launcher) route(ctx context.Context, written admissionv1.WebhookClientConfig, at source.Position) (admissionv1.WebhookClientConfig, error) {
	routed := admissionv1.WebhookClientConfig{CABundle: l.authorities()}
	// A chart may have made the certificate that the controller's pod mounts.
	if bytes.Contains(written.CABundle, []byte("BEGIN CERTIFICATE")) {
		routed.CABundle = slices.Concat(routed.CABundle, written.CABundle)
	}
	var service, path string
	if written.Service != nil {
		service, path = written.Service.Name, ptr.Deref(written.Service.Path, "")
	} else if parsed, err := url.Parse(ptr.Deref(written.URL, "")); err == nil {
		path = parsed.Path
	}
	path = "/" + strings.TrimPrefix(path, "/")
	c, err := l.webhookServer(service, at)
	if err != nil {
		return routed, err
	}

	// A controller in a pod may make a certificate for its Service's name, and put
	// its own authority into the configurations. It must then be called by that name.
	if !l.options.Isolated && c.ownCertificates {
		return routed, c.position.Errorf("controller %s makes its own webhook certificates, and must write their authority into its configurations; set `isolation: cluster`", c.name)
	}
	if !l.options.Isolated || c.replicas[0].box == nil {
		service = ""
	}
	relay, err := c.relayAddress(ctx, service)
	if err != nil {
		return routed, fmt.Errorf("listen for the webhooks of controller %s: %w", c.name, err)
	}
	if service == "" {
		routed.URL = new("https://" + relay.String() + path)
	} else {
		routed.Service = &admissionv1.ServiceReference{Namespace: c.namespace, Name: service, Path: &path, Port: new(int32(relay.Port()))}
	}
	return routed, nil
}

// webhookServer chooses the controller behind a Service that a webhook names: the one whose workload
// it selects, or the only one with `webhook`, or else the one whose name is in the Service's.
func (l *Launcher) webhookServer(service string, at source.Position) (*controller, error) {
	servers := slices.DeleteFunc(slices.Clone(l.controllers), func(c *controller) bool { return c.spec.Webhook == nil })
	if at := slices.IndexFunc(servers, func(c *controller) bool { return slices.Contains(c.webhookServices, service) }); at >= 0 {
		return servers[at], nil
	}
	switch len(servers) {
	case 0:
		return nil, at.Errorf("no controller serves this webhook; set `webhook: true` on the one that does")
	case 1:
		return servers[0], nil
	}
	servers = slices.DeleteFunc(servers, func(c *controller) bool { return !strings.Contains(service, c.name) })
	if len(servers) == 0 {
		return nil, at.Errorf("several controllers serve webhooks, and the name of none is part of this one's Service, %q; rename the controller that serves it", service)
	}
	return slices.MaxFunc(servers, func(a, b *controller) int { return len(a.name) - len(b.name) }), nil
}

// relayAddress gives the address at which the API server reaches the controller's webhooks:
// on a Service's address if one is named. It takes turns among the replicas that are serving.
func (c *controller) relayAddress(ctx context.Context, service string) (netip.AddrPort, error) {
	if address, open := c.webhookRelays[service]; open {
		return address, nil
	}
	port, release, err := proc.FreePort()
	if err != nil {
		return netip.AddrPort{}, err
	}
	c.atClose(func() error {
		release()
		return nil
	})
	host := loopback
	if service != "" {
		if host, err = c.addServicePort(ctx, service, port); err != nil {
			return netip.AddrPort{}, fmt.Errorf("service/%s: %w", service, err)
		}
	}
	address := netip.AddrPortFrom(host, uint16(port))
	var turn atomic.Uint64
	listener, err := c.options.Fabric.Offer(history.APIServer, address, func() (history.Party, netip.AddrPort, bool) {
		next := int(turn.Add(1))
		for offset := range c.replicas {
			r := c.replicas[(next+offset)%len(c.replicas)]
			if i := r.current.Load(); i.alive() && closed(i.serving) {
				return r.party, r.webhookAddress(), true
			}
		}
		return "", netip.AddrPort{}, false
	})
	if err != nil {
		return netip.AddrPort{}, err
	}
	c.atClose(listener.Close)
	c.webhookRelays[service] = address
	return address, nil
}

// addServicePort gives a Service, which it makes if need be, a port of our own: the
// usual 443 needs root. The port leads to no container, so the node leaves it to us.
func (c *controller) addServicePort(ctx context.Context, name string, number int) (netip.Addr, error) {
	const nowhere = "seatrial"
	port := corev1.ServicePort{Name: fmt.Sprintf("%s-%d", nowhere, number), Port: int32(number), TargetPort: intstr.FromString(nowhere)}
	services := c.client.CoreV1().Services(c.namespace)
	service, err := services.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		service, err = services.Create(ctx, &corev1.Service{ObjectMeta: c.ownMeta(name), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{port}}}, creation)
	} else if err == nil {
		// An upgrade finds that of the version before.
		service.Spec.Ports = append(slices.DeleteFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.TargetPort == port.TargetPort }), port)
		// Only a sole port may be without a name.
		service.Spec.Ports[0].Name = cmp.Or(service.Spec.Ports[0].Name, "https")
		service.ResourceVersion = ""
		service, err = services.Update(ctx, service, metav1.UpdateOptions{FieldManager: fieldManager})
	}
	if err != nil {
		return netip.Addr{}, err
	}
	return netip.ParseAddr(service.Spec.ClusterIP)
}
