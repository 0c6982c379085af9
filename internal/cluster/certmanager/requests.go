package certmanager

import (
	"context"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/scenario/known"
)

// signRequests approves and answers the CertificateRequests that are meant for cert-manager's own issuers.
func (p *pass) signRequests(ctx context.Context) (err error) {
	for _, object := range p.all(requestKind) {
		var r request
		if mistake := object.Decode(&r); mistake != nil {
			err = errors.Join(err, p.refuse(ctx, object, errors.Unwrap(mistake)))
		} else if r.Spec.IssuerRef.withDefaults().Group == known.CertManager && len(r.Status.Certificate) == 0 && r.Status.FailureTime.IsZero() {
			err = errors.Join(err, setStatus(ctx, p, object, &r.Status, p.answer(&r)))
		}
	}
	return err
}

func (p *pass) answer(r *request) requestStatus {
	so := r.Status.Conditions
	if so.hold("Denied") {
		return requestStatus{FailureTime: metav1.Now(), Conditions: so.with(ready, false, because("Denied", "The CertificateRequest was denied by an approval controller"), 0)}
	}
	if !so.hold("Approved") {
		so = so.with("Approved", true, because(known.CertManager, "Certificate request has been approved by %s", known.CertManager), 0)
	}
	var own crypto.Signer
	a, err := p.resolve(r.Spec.IssuerRef, r.Namespace)
	if err == nil && a.keyPair == nil {
		own, err = p.keyOfRequest(r)
	}
	if err != nil {
		return requestStatus{Conditions: so.with(ready, false, because("Pending", "%v", err), 0)}
	}
	chain, root, err := r.signWith(a, own)
	if err != nil {
		return requestStatus{FailureTime: metav1.Now(), Conditions: so.with(ready, false, because("Failed", "%v", err), 0)}
	}
	return requestStatus{Certificate: chain, CA: root, Conditions: so.with(ready, true, because("Issued", "Certificate fetched from issuer successfully"), 0)}
}

func (p *pass) keyOfRequest(r *request) (crypto.Signer, error) {
	const annotation = prefix + "private-key-secret-name"
	if secret := p.secret(r.Annotations[annotation], r.Namespace); secret != nil {
		if key := keyIn(secret.Data[corev1.TLSPrivateKeyKey]); key != nil {
			return key, nil
		}
	}
	return nil, fmt.Errorf("to sign itself, it needs the annotation %s to name a Secret with its key", annotation)
}

func (r *request) signWith(a *authority, own crypto.Signer) (chain, root []byte, err error) {
	block, _ := pem.Decode(r.Spec.Request)
	if block == nil {
		return nil, nil, errors.New("spec.request holds no PEM")
	}
	asked, err := x509.ParseCertificateRequest(block.Bytes)
	if err == nil {
		err = asked.CheckSignature()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("spec.request: %w", err)
	}
	template, err := r.Spec.template()
	if err != nil {
		return nil, nil, err
	}
	template.RawSubject, template.DNSNames, template.IPAddresses = asked.RawSubject, asked.DNSNames, asked.IPAddresses
	template.URIs, template.EmailAddresses = asked.URIs, asked.EmailAddresses
	return a.sign(template, asked.PublicKey, own)
}
