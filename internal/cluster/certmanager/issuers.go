package certmanager

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/known"
)

// authority is an issuer that works. A self-signed one has no keyPair.
type authority struct {
	spec *authoritySpec
	*keyPair
}

func (p *pass) checkIssuers(ctx context.Context) (err error) {
	for _, object := range p.all(issuerKind, clusterIssuerKind) {
		var i issuer
		if mistake := object.Decode(&i); mistake != nil {
			err = errors.Join(err, p.refuse(ctx, object, errors.Unwrap(mistake)))
			continue
		}
		a, why := p.authorityOf(&i)
		err = errors.Join(err, setStatus(ctx, p, object, &i.Status, issuerStatus{i.Status.Conditions.with(ready, a != nil, why, i.Generation)}))
	}
	return err
}

// authorityOf returns nil if the issuer does not work, and in either case the cause for its condition.
func (p *pass) authorityOf(i *issuer) (*authority, *cause) {
	unreachable := func(kind string) *cause {
		return because("Unsupported", "%s needs a server outside the cluster, and Seatrial's cert-manager has only selfSigned and ca issuers", kind)
	}
	switch {
	case i.Spec.ACME != nil:
		return nil, unreachable("ACME")
	case i.Spec.Vault != nil:
		return nil, unreachable("Vault")
	case i.Spec.Venafi != nil:
		return nil, unreachable("Venafi")
	case i.Spec.SelfSigned != nil:
		return &authority{spec: i.Spec.SelfSigned}, &cause{reason: "IsReady"}
	case i.Spec.CA == nil:
		return nil, because("BadConfig", "the spec has neither selfSigned nor ca")
	}
	namespaces := []string{i.Namespace}
	if i.Namespace == "" {
		namespaces = []string{Name, p.options.Namespace}
	}
	const preface = "Error getting keypair for CA issuer: "
	secret := p.secret(i.Spec.CA.SecretName, namespaces...)
	if secret == nil {
		return nil, because("ErrGetKeyPair", preface+"secrets %q not found", i.Spec.CA.SecretName)
	}
	pair, err := keyPairIn(secret.Data)
	switch {
	case err != nil:
		return nil, because("ErrGetKeyPair", preface+"%v", err)
	case !pair.chain[0].IsCA:
		return nil, because("ErrInvalidKeyPair", preface+"certificate is not a CA")
	}
	return &authority{spec: i.Spec.CA, keyPair: pair}, because("KeyPairVerified", "Signing CA verified")
}

// resolve finds the authority that an object in a namespace refers to.
func (p *pass) resolve(ref issuerRef, namespace string) (*authority, error) {
	ref = ref.withDefaults()
	if ref.Group != known.CertManager {
		return nil, fmt.Errorf("%s is an external issuer, and Seatrial's cert-manager has only selfSigned and ca issuers", ref)
	}
	key := history.Key{Group: ref.Group, Kind: ref.Kind, Namespace: namespace, Name: ref.Name}
	if ref.Kind == clusterIssuerKind {
		key.Namespace = ""
	}
	object := p.world[key]
	if object == nil && ref.Kind == clusterIssuerKind {
		object = p.world[history.Key{Group: ref.Group, Kind: ref.Kind, Name: p.privateName(ref.Name)}]
	}
	if object == nil {
		return nil, fmt.Errorf("%s does not exist", key)
	}
	var i issuer
	if err := object.Decode(&i); err != nil {
		return nil, fmt.Errorf("%s is not ready: %w", key, errors.Unwrap(err))
	}
	a, why := p.authorityOf(&i)
	if a == nil {
		return nil, fmt.Errorf("%s is not ready: %s", key, why.message)
	}
	return a, nil
}

// sign returns, in PEM, a certificate with its intermediates, and the topmost authority that is known.
// own is the key of a certificate that is to sign itself.
func (a *authority) sign(template x509.Certificate, public crypto.PublicKey, own crypto.Signer) (chain, root []byte, err error) {
	template.CRLDistributionPoints, template.OCSPServer, template.IssuingCertificateURL = a.spec.CRLDistributionPoints, a.spec.OCSPServers, a.spec.IssuingCertificateURLs
	parent, signer, candidates := &template, own, []*x509.Certificate(nil)
	if a.keyPair != nil {
		parent, signer, candidates = a.chain[0], a.key, slices.Concat(a.chain, a.roots)
	}
	der, err := x509.CreateCertificate(rand.Reader, &template, parent, public, signer)
	if err != nil {
		return nil, nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, nil, err
	}
	path := pathFrom(leaf, candidates)
	top := path[len(path)-1]
	if len(path) > 1 && signed(top, top) {
		path = path[:len(path)-1]
	}
	if chain, err = certutil.EncodeCertificates(path...); err != nil {
		return nil, nil, err
	}
	root, err = certutil.EncodeCertificates(top)
	return chain, root, err
}

// pathFrom follows a certificate's signers upwards, as far as the candidates go.
func pathFrom(leaf *x509.Certificate, candidates []*x509.Certificate) []*x509.Certificate {
	for path := []*x509.Certificate{leaf}; ; {
		at := slices.IndexFunc(candidates, func(c *x509.Certificate) bool {
			return !slices.ContainsFunc(path, c.Equal) && signed(c, path[len(path)-1])
		})
		if at < 0 {
			return path
		}
		path = append(path, candidates[at])
	}
}

func signed(parent, child *x509.Certificate) bool {
	return bytes.Equal(child.RawIssuer, parent.RawSubject) && child.CheckSignatureFrom(parent) == nil
}

// keyPair is what a Secret of type kubernetes.io/tls holds.
type keyPair struct {
	key          crypto.Signer
	chain, roots []*x509.Certificate
}

const authorityKey = "ca.crt"

func keyPairIn(data map[string][]byte) (*keyPair, error) {
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, err
	}
	chain, err := x509.ParseCertificates(slices.Concat(pair.Certificate...))
	if err != nil {
		return nil, err
	}
	roots, _ := certutil.ParseCertsPEM(data[authorityKey]) // It need not be there.
	return &keyPair{key: pair.PrivateKey.(crypto.Signer), chain: chain, roots: roots}, nil
}
