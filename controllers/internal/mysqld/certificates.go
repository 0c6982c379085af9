package mysqld

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// CertificateSuffix ends the name of the Secret with a cluster's certificate. No cluster's name has a dot.
	CertificateSuffix = ".tls"
	// AuthorityKey is the key in that Secret of the certificate that has signed it.
	AuthorityKey = "ca.crt"
	// AnnotationAuthority holds the same on each pod, as it was when the pod was made.
	AnnotationAuthority = "seatrial.dev/authority"

	validity = 10 * 365 * 24 * time.Hour
	// lead is how long before its end a certificate is replaced.
	lead = 365 * 24 * time.Hour
)

// NewCertificate returns the data of a Secret with one certificate for all of a cluster's members and
// Services. Its authority's key is thrown away, so whoever the authority vouches for is a member.
func NewCertificate(cluster, namespace string, now time.Time) (map[string][]byte, error) {
	var names []string
	for _, service := range []string{cluster, "*." + cluster, cluster + "-primary", cluster + "-replica"} {
		names = append(names, service, service+"."+namespace, service+"."+namespace+".svc", service+"."+namespace+".svc.cluster.local")
	}
	// The nodes' clocks may be behind.
	from, until := now.Add(-24*time.Hour), now.Add(validity)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "CA of " + cluster}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject: pkix.Name{CommonName: cluster}, NotBefore: from, NotAfter: until, DNSNames: names,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	signer, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	signing, err := x509.CreateCertificate(rand.Reader, authority, authority, signer.Public(), signer)
	if err != nil {
		return nil, err
	}
	signed, err := x509.CreateCertificate(rand.Reader, server, authority, key.Public(), signer)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return map[string][]byte{
		AuthorityKey:            pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signing}),
		corev1.TLSCertKey:       pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		corev1.TLSPrivateKeyKey: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
	}, err
}

// CertificateServes reports whether such data is whole, and not near its end.
func CertificateServes(data map[string][]byte, cluster string, now time.Time) bool {
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return false
	}
	_, err = pair.Leaf.Verify(x509.VerifyOptions{DNSName: cluster, Roots: pool(string(data[AuthorityKey])), CurrentTime: now.Add(lead)})
	return err == nil
}

func pool(authorities string) *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(authorities))
	return roots
}
