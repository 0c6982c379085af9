package launcher

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

var certificateWords = regexp.MustCompile(`cert|tls`)

// issueCertificates sees to the Secrets with certificates that the pod mounts. One that cert-manager does not
// fill, and that is not the controller's to make, would have come from elsewhere, such as a Job or a public authority.
func (c *controller) issueCertificates(ctx context.Context) error {
	manager := c.options.CertManager
	if manager != nil {
		if err := c.requestCertificates(ctx, manager); err != nil {
			return err
		}
	}
	for _, mount := range c.workload.container.VolumeMounts {
		volume := c.workload.volumeOf(mount)
		if volume == nil || volume.Secret == nil || !certificateWords.MatchString(volume.Secret.SecretName+" "+mount.MountPath) {
			continue
		}
		if manager != nil && manager.Issued(c.namespace, volume.Secret.SecretName) {
			continue
		}
		if own, err := c.makesItself(volume.Secret); err != nil {
			return err
		} else if own {
			continue
		}
		secret := &corev1.Secret{
			ObjectMeta: c.ownMeta(volume.Secret.SecretName), Type: corev1.SecretTypeTLS,
			Data: map[string][]byte{"ca.crt": c.serving.Authority, corev1.TLSCertKey: c.serving.Certificate, corev1.TLSPrivateKeyKey: c.serving.Key},
		}
		_, err := c.client.CoreV1().Secrets(c.namespace).Create(ctx, secret, creation)
		switch name := c.namespace + "/" + secret.Name; {
		case err == nil:
			c.issued = append(c.issued, name)
		case !apierrors.IsAlreadyExists(err):
			return fmt.Errorf("create the Secret %s: %w", secret.Name, err)
		case !slices.Contains(c.issued, name):
			c.ownCertificates = c.ownCertificates || strings.Contains(secret.Name+mount.MountPath, "webhook")
		}
	}
	return nil
}

// makesItself reports whether a mounted Secret is for the controller to create. Its pod must be able
// to start without it. If it serves webhooks, it must also be able to have the API server trust what it makes.
func (c *controller) makesItself(secret *corev1.SecretVolumeSource) (bool, error) {
	if optional := ptr.Deref(secret.Optional, false); !optional || c.spec.Webhook == nil {
		return optional, nil
	}
	if slices.ContainsFunc(c.workload.installation, func(o manifest.Object) bool { return secretOf(o) == secret.SecretName }) {
		return false, nil
	}
	roles, err := c.writtenRoles()
	if err != nil || !slices.ContainsFunc(roles, func(r role) bool { return slices.ContainsFunc(r.Rules, changesWebhooks) }) {
		return false, err
	}
	if !c.options.Isolated {
		c.replicas[0].note("it is given a certificate in the Secret %s; if it makes its own, set `isolation: cluster`", secret.SecretName)
	}
	return c.options.Isolated, nil
}

// writtenRoles gives the roles of the controller's `rbac`, or else those that came with its Deployment.
func (c *controller) writtenRoles() ([]role, error) {
	if len(c.spec.RBAC) > 0 {
		p, err := readPolicy(c.spec.RBAC)
		if err != nil {
			return nil, err
		}
		return p.roles, nil
	}
	p, err := policyOf(c.workload.installation)
	if err != nil {
		return nil, err
	}
	return p.roles, nil
}

// changesWebhooks does not count a wildcard for the resource, which says nothing of what a controller means to do.
func changesWebhooks(rule rbacv1.PolicyRule) bool {
	return anyOf(rule.APIGroups, admissionv1.GroupName, rbacv1.APIGroupAll) && anyOf(rule.Verbs, "update", "patch", rbacv1.VerbAll) &&
		anyOf(rule.Resources, "mutatingwebhookconfigurations", "validatingwebhookconfigurations")
}
