package certmanager

import (
	"context"
	"crypto/x509"
	"net"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/history"
)

// serving knows the Secrets with which the controllers under test may serve. It is safe for concurrent use.
type serving struct {
	mu          sync.Mutex
	aliases     map[history.Key][]string
	authorities []byte
}

// Serve has the certificate in a Secret, if it has DNS names at all, hold for further names and addresses.
// A controller is not called in the namespace that its manifests were written for, or even by a name.
func (m *Manager) Serve(namespace, secret string, aliases ...string) {
	m.serving.mu.Lock()
	defer m.serving.mu.Unlock()
	if m.serving.aliases == nil {
		m.serving.aliases = map[history.Key][]string{}
	}
	m.serving.aliases[secretKey(namespace, secret)] = aliases
}

// Authorities returns, in PEM, all that have vouched for the Secrets that Serve was given.
func (m *Manager) Authorities() []byte {
	m.serving.mu.Lock()
	defer m.serving.mu.Unlock()
	return slices.Clone(m.serving.authorities)
}

// Issued reports whether a Secret has been filled for a Certificate.
func (m *Manager) Issued(namespace, secret string) bool {
	w := m.mirror.world()
	found := w.secret(secret, namespace)
	return found != nil && w.certificate(found.Annotations[certificateAnnotation], namespace) != nil
}

// Create puts an issuer or a Certificate of a controller's manifests in a namespace, unless it is there.
// On a shared control plane a ClusterIssuer gets a name of the run's own, which Certificates need not know.
func (m *Manager) Create(ctx context.Context, namespace string, object *unstructured.Unstructured) error {
	object = object.DeepCopy()
	object.SetNamespace(namespace)
	if object.GetKind() == clusterIssuerKind {
		object.SetNamespace("")
		object.SetName(m.privateName(object.GetName()))
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	_, err := m.objects.Resource(resource).Namespace(object.GetNamespace()).Create(ctx, object, metav1.CreateOptions{FieldManager: "seatrial"})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func (m *Manager) privateName(name string) string {
	if m.options.Isolated {
		return name
	}
	return name + "." + m.options.Namespace
}

func (s *serving) aliasesOf(c *certificate) []string {
	if len(c.Spec.DNSNames) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.aliases[secretKey(c.Namespace, c.Spec.SecretName)]
}

func (s *serving) trust(c *certificate, authority []byte) {
	if len(s.aliasesOf(c)) == 0 || len(authority) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.authorities = merge(s.authorities, authority)
}

func (k *keeper) lacksAliases() bool {
	names := slices.Concat(k.held.chain[0].DNSNames, texts(k.held.chain[0].IPAddresses))
	return slices.ContainsFunc(k.aliases, func(alias string) bool { return !slices.Contains(names, alias) })
}

func withAliases(template x509.Certificate, aliases []string) x509.Certificate {
	for _, alias := range aliases {
		if address := net.ParseIP(alias); address != nil && !slices.ContainsFunc(template.IPAddresses, address.Equal) {
			template.IPAddresses = append(slices.Clip(template.IPAddresses), address)
		} else if address == nil && !slices.Contains(template.DNSNames, alias) {
			template.DNSNames = append(slices.Clip(template.DNSNames), alias)
		}
	}
	return template
}
