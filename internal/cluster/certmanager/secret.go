package certmanager

import (
	"context"
	"crypto/x509"
	"encoding/csv"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/known"
)

const (
	prefix                = known.CertManager + "/"
	certificateAnnotation = prefix + "certificate-name"
	issuerNameAnnotation  = prefix + "issuer-name"
	issuerKindAnnotation  = prefix + "issuer-kind"
	issuerGroupAnnotation = prefix + "issuer-group"
)

// writeSecret applies the key and the certificates in data, and all that the Certificate wants beside them.
// So it takes away what it wrote for an earlier spec, and leaves what others have added.
func (k *keeper) writeSecret(ctx context.Context, data map[string][]byte) error {
	c := k.certificate
	pair, err := keyPairIn(data)
	if err != nil {
		return err
	}
	key, chain, root := data[corev1.TLSPrivateKeyKey], data[corev1.TLSCertKey], data[authorityKey]
	secret := applycorev1.Secret(c.Spec.SecretName, c.Namespace).WithType(corev1.SecretTypeTLS).
		WithData(map[string][]byte{corev1.TLSPrivateKeyKey: key, corev1.TLSCertKey: chain}).
		WithLabels(c.Spec.SecretTemplate.Labels).WithLabels(map[string]string{"controller." + prefix + "fao": "true"}).
		WithAnnotations(c.Spec.SecretTemplate.Annotations).WithAnnotations(annotationsFor(c, pair.chain[0]))
	if k.current != nil {
		// One that has been deleted meanwhile must not come back with the old key.
		secret.WithType(k.current.Type).WithUID(k.current.UID).WithResourceVersion(k.current.ResourceVersion)
	}
	if owned := c.Labels[history.HarnessLabel]; owned != "" {
		secret.Labels[history.HarnessLabel] = owned
	}
	if len(root) > 0 {
		secret.Data[authorityKey] = root
	}
	for _, format := range c.Spec.AdditionalOutputFormats {
		switch format.Type {
		case "DER":
			block, _ := pem.Decode(key)
			secret.Data["key.der"] = block.Bytes
		case "CombinedPEM":
			secret.Data["tls-combined.pem"] = slices.Concat(key, []byte("\n"), chain)
		default:
			return fmt.Errorf("spec.additionalOutputFormats has %q; want DER or CombinedPEM", format.Type)
		}
	}
	if err := k.addKeystores(secret.Data, data, pair); err != nil {
		return err
	}
	// Whoever serves with it may do so before the write has been answered.
	k.serving.trust(c, root)
	written, err := k.core.Secrets(c.Namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: Name, Force: true})
	if err != nil {
		return fmt.Errorf("secret/%s cannot be written: %w", c.Spec.SecretName, err)
	}
	k.wrote = k.wrote || k.current == nil || written.ResourceVersion != k.current.ResourceVersion
	k.generation, k.secretVersion = c.Generation, written.ResourceVersion
	return nil
}

func annotationsFor(c *certificate, issued *x509.Certificate) map[string]string {
	ref := c.Spec.IssuerRef
	annotations := map[string]string{
		certificateAnnotation: c.Name, issuerNameAnnotation: ref.Name, issuerKindAnnotation: ref.Kind, issuerGroupAnnotation: ref.Group,
		prefix + "common-name": issued.Subject.CommonName, prefix + "alt-names": commaSeparated(issued.DNSNames),
		prefix + "ip-sans": commaSeparated(texts(issued.IPAddresses)), prefix + "uri-sans": commaSeparated(texts(issued.URIs)),
	}
	if len(issued.EmailAddresses) > 0 {
		annotations[prefix+"email-sans"] = commaSeparated(issued.EmailAddresses)
	}
	for name, values := range subjectOf(issued) {
		if len(values) > 0 {
			annotations[prefix+"subject-"+name] = commaSeparated(values)
		}
	}
	return annotations
}

func commaSeparated(values []string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{values}) // A Builder does not fail.
	return strings.TrimSuffix(line.String(), "\n")
}
