package certmanager

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/known"
)

// world holds the objects that concern the manager, as they were stored at one revision.
type world map[history.Key]*history.Change

// mirror follows the control plane.
type mirror struct {
	options Options
	changed chan struct{}

	mu      sync.Mutex
	objects world
	yielded bool
}

func newMirror(options Options) *mirror {
	return &mirror{options: options, changed: make(chan struct{}, 1), objects: world{}}
}

func (m *mirror) wants(change *history.Change) bool {
	ours := m.options.Isolated || cmp.Or(change.Namespace, change.Labels[history.RunLabel]) == m.options.Namespace
	return ours && (change.Group == known.CertManager || isSecret(change.Key) || takesBundles(change.Key))
}

func isSecret(key history.Key) bool { return key.Group == "" && key.Kind == "Secret" }

func takesBundles(key history.Key) bool {
	return key.Group == apiextensionsv1.GroupName || key.Group == "apiregistration.k8s.io" ||
		key.Group == admissionv1.GroupName && (key.Kind == "MutatingWebhookConfiguration" || key.Kind == "ValidatingWebhookConfiguration")
}

func (m *mirror) put(change *history.Change) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.yielded = m.yielded || m.options.Yields && redefinesCertificates(change)
	if change.Type == history.Deleted || takesBundles(change.Key) && !bytes.Contains(change.Object, []byte(known.CertManager+"/inject-")) {
		delete(m.objects, change.Key)
	} else {
		m.objects[change.Key] = change
	}
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

func redefinesCertificates(change *history.Change) bool {
	if change.Group != apiextensionsv1.GroupName || change.Name != "certificates."+known.CertManager {
		return false
	}
	var crd metav1.PartialObjectMetadata
	return change.Type == history.Deleted || change.Decode(&crd) == nil && crd.Generation > 1
}

func (m *mirror) world() world {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.yielded {
		return nil
	}
	return maps.Clone(m.objects)
}

// all returns the objects of some of cert-manager's kinds, in the order of their last writes.
func (w world) all(kinds ...string) (found []*history.Change) {
	for key, object := range w {
		if key.Group == known.CertManager && slices.Contains(kinds, key.Kind) {
			found = append(found, object)
		}
	}
	slices.SortFunc(found, func(a, b *history.Change) int { return cmp.Compare(a.Revision, b.Revision) })
	return found
}

func secretKey(namespace, name string) history.Key {
	return history.Key{Kind: "Secret", Namespace: namespace, Name: name}
}

// secret returns the one in the first of the namespaces that has it, or nil.
func (w world) secret(name string, namespaces ...string) *corev1.Secret {
	for _, namespace := range namespaces {
		secret := &corev1.Secret{}
		if stored := w[secretKey(namespace, name)]; stored != nil && stored.Decode(secret) == nil {
			return secret
		}
	}
	return nil
}

// certificate is like secret.
func (w world) certificate(name string, namespaces ...string) *certificate {
	for _, namespace := range namespaces {
		c := &certificate{}
		if stored := w[history.Key{Group: known.CertManager, Kind: certificateKind, Namespace: namespace, Name: name}]; stored != nil && stored.Decode(c) == nil {
			return c
		}
	}
	return nil
}

// versionOf is an object's resourceVersion, and empty for none.
func versionOf(object *history.Change) string {
	if object == nil {
		return ""
	}
	return strconv.FormatInt(object.Revision, 10)
}
