package certmanager

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	certutil "k8s.io/client-go/util/cert"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/known"
)

// target is a webhook configuration, a CRD or an APIService.
type target struct {
	metav1.ObjectMeta `json:"metadata"`
	Webhooks          []webhook `json:"webhooks"`
	Spec              struct {
		CABundle   []byte `json:"caBundle"`
		Conversion struct {
			Webhook *webhook `json:"webhook"`
		} `json:"conversion"`
	} `json:"spec"`
}

type webhook struct {
	ClientConfig struct {
		CABundle []byte `json:"caBundle"`
	} `json:"clientConfig"`
}

// bundles gives the target's by their JSON pointers.
func (t *target) bundles(kind string) map[string][]byte {
	bundles := map[string][]byte{}
	for at, hook := range t.Webhooks {
		bundles[fmt.Sprintf("/webhooks/%d/clientConfig/caBundle", at)] = hook.ClientConfig.CABundle
	}
	if hook := t.Spec.Conversion.Webhook; hook != nil {
		bundles["/spec/conversion/webhook/clientConfig/caBundle"] = hook.ClientConfig.CABundle
	}
	if kind == "APIService" {
		bundles["/spec/caBundle"] = t.Spec.CABundle
	}
	return bundles
}

func (p *pass) inject(ctx context.Context) (err error) {
	// A CRD is large, and is decoded only when it has changed.
	decoded := map[history.Key]*target{}
	for key, object := range p.world {
		if !takesBundles(key) {
			continue
		}
		t := p.targets[key]
		if t == nil || t.ResourceVersion != versionOf(object) {
			t = &target{}
			err = errors.Join(err, object.Decode(t))
		}
		decoded[key] = t
		if authority := p.authorityFor(t.Annotations); len(authority) > 0 && t.DeletionTimestamp == nil {
			err = errors.Join(err, p.injectInto(ctx, object, t, authority))
		}
	}
	p.targets = decoded
	return err
}

// authorityFor returns the CA that an object's annotations ask for, if it is there yet. What is not
// in the namespace that they name is looked for in the run's, where a controller's manifests are put.
func (p *pass) authorityFor(annotations map[string]string) []byte {
	if namespace, name, ok := strings.Cut(annotations[known.InjectFromSecret], "/"); ok {
		if secret := p.secret(name, namespace, p.options.Namespace); secret != nil && secret.Annotations[prefix+"allow-direct-injection"] == "true" {
			return secret.Data[authorityKey]
		}
	} else if namespace, name, ok := strings.Cut(annotations[known.InjectFromCertificate], "/"); ok {
		if c := p.certificate(name, namespace, p.options.Namespace); c != nil {
			return p.authorityIn(c)
		}
	} else if annotations[known.InjectAPIServer] == "true" {
		return p.options.Plane.Config().CAData
	}
	return nil
}

// authorityIn returns the CA in a Certificate's Secret, if that was issued for it.
func (w world) authorityIn(c *certificate) []byte {
	if secret := w.secret(c.Spec.SecretName, c.Namespace); secret != nil && secret.Annotations[certificateAnnotation] == c.Name {
		return secret.Data[authorityKey]
	}
	return nil
}

func (p *pass) injectInto(ctx context.Context, object *history.Change, t *target, authority []byte) error {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value"`
	}
	operations := []operation{{"add", "/metadata/resourceVersion", t.ResourceVersion}}
	for path, bundle := range t.bundles(object.Kind) {
		if merged := merge(bundle, authority); !bytes.Equal(merged, bundle) {
			operations = append(operations, operation{"add", path, base64.StdEncoding.EncodeToString(merged)})
		}
	}
	if len(operations) == 1 {
		return nil
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	return p.patch(ctx, object, types.JSONPatchType, patch)
}

// merge adds an authority to a bundle, in which the others stay until they expire: a server may have yet to load its new certificate.
func merge(bundle, authority []byte) []byte {
	old, errOld := certutil.ParseCertsPEM(bundle)
	added, errAdded := certutil.ParseCertsPEM(authority)
	if errOld != nil || errAdded != nil {
		return authority
	}
	if added = slices.DeleteFunc(added, func(c *x509.Certificate) bool { return slices.ContainsFunc(old, c.Equal) }); len(added) == 0 {
		return bundle
	}
	old = slices.DeleteFunc(old, func(c *x509.Certificate) bool { return time.Now().After(c.NotAfter) })
	merged, _ := certutil.EncodeCertificates(slices.Concat(old, added)...) // It writes to memory.
	return merged
}
