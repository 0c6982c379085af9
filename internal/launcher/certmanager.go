package launcher

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/cluster/certmanager"
	"github.com/seatrial/seatrial/internal/scenario/known"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// requestCertificates creates the issuers and Certificates of the controller's manifests, and returns once
// those that can be have been issued. They, and any that its pod mounts, hold for the names by which it is called.
func (c *controller) requestCertificates(ctx context.Context, manager *certmanager.Manager) error {
	namespace := c.namespace
	for _, secret := range c.workload.mountedSecrets() {
		serveFrom(manager, namespace, secret)
	}
	for _, object := range c.workload.installation {
		// Those of `install` are there already.
		if object.GetAPIVersion() != known.CertManager+"/v1" || c.spec.Workload != nil {
			continue
		}
		if secret := secretOf(object); secret != "" {
			// A certificate that the scenario's `before` has supplied is left alone.
			supplied, err := c.client.CoreV1().Secrets(namespace).Get(ctx, secret, metav1.GetOptions{})
			if err == nil && len(supplied.Data[corev1.TLSCertKey]) > 0 && !manager.Issued(namespace, secret) {
				continue
			}
			serveFrom(manager, namespace, secret)
		}
		own := object.DeepCopy()
		own.SetLabels(c.withOwnLabels(own.GetLabels()))
		if err := manager.Create(ctx, namespace, own); err != nil {
			return object.Position.Errorf("%w", err)
		}
	}
	return manager.Settle(ctx)
}

// serveFrom has the certificate in a Secret hold for the names by which a controller in its namespace is called.
func serveFrom(manager *certmanager.Manager, namespace, secret string) {
	services := "*." + namespace + ".svc"
	manager.Serve(namespace, secret, loopback.String(), "localhost", services, services+"."+clusterDomain)
}

// secretOf names the Secret that an object asks cert-manager to fill, if any.
func secretOf(object manifest.Object) (name string) {
	if object.GetKind() == "Certificate" {
		name, _, _ = unstructured.NestedString(object.Object, "spec", "secretName")
	}
	return name
}

func (w *workload) mountedSecrets() (names []string) {
	for _, mount := range w.container.VolumeMounts {
		switch volume := w.volumeOf(mount); {
		case volume == nil:
		case volume.Secret != nil:
			names = append(names, volume.Secret.SecretName)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					names = append(names, source.Secret.Name)
				}
			}
		}
	}
	return names
}

// authorities vouch for whatever certificate a controller was given to serve with.
func (l *Launcher) authorities() []byte {
	if l.options.CertManager == nil {
		return l.serving.Authority
	}
	return slices.Concat(l.serving.Authority, l.options.CertManager.Authorities())
}

// injections keeps those of a webhook configuration's annotations by which it comes to trust a certificate that is issued again.
func (l *Launcher) injections(annotations map[string]string) map[string]string {
	kept := maps.Clone(annotations)
	maps.DeleteFunc(kept, func(name, _ string) bool {
		return l.options.CertManager == nil || !strings.HasPrefix(name, known.CertManager+"/")
	})
	return kept
}
