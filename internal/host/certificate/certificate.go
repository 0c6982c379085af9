// Package certificate issues the certificates of servers on loopback, and of their clients.
package certificate

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"
)

// Serving is a server's certificate, its key, and the authority that vouches for
// it and for nothing else, each in PEM.
type Serving struct {
	Authority, Certificate, Key []byte
}

// New issues a certificate for 127.0.0.1, localhost and any further names or addresses.
func New(commonName string, names ...string) (*Serving, error) {
	// Some TLS libraries refuse an authority that is its own server, so there are two certificates.
	authority, err := NewAuthority(commonName + "-ca")
	if err != nil {
		return nil, err
	}
	server, err := authority.Server(commonName, names...)
	if err != nil {
		return nil, err
	}
	return &Serving{Authority: authority.Certificate, Certificate: server.Certificate, Key: server.Key}, nil
}

// Identity is a certificate and its key.
type Identity struct {
	// Certificate and Key are in PEM.
	Certificate, Key []byte
	Parsed           *x509.Certificate

	signer *ecdsa.PrivateKey
}

// NewAuthority returns an identity that can vouch for others.
func NewAuthority(commonName string) (*Identity, error) {
	return issue(&x509.Certificate{Subject: pkix.Name{CommonName: commonName}, KeyUsage: x509.KeyUsageCertSign, IsCA: true}, nil)
}

// Server has an authority issue a certificate for 127.0.0.1, localhost and any further names or addresses.
func (i *Identity) Server(commonName string, names ...string) (*Identity, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: commonName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range append([]string{"127.0.0.1", "localhost"}, names...) {
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return issue(template, i)
}

// Client has an authority issue a client's certificate.
func (i *Identity) Client(commonName string) (*Identity, error) {
	return issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: commonName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, i)
}

// issue makes an identity, which signs for itself if there is no issuer.
func issue(template *x509.Certificate, issuer *Identity) (*Identity, error) {
	name := template.Subject.CommonName
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("generate a key for %s: %w", name, err)
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("encode the key of %s: %w", name, err)
	}
	if issuer == nil {
		issuer = &Identity{Parsed: template, signer: key}
	}
	template.BasicConstraintsValid = true
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Parsed, &key.PublicKey, issuer.signer)
	if err != nil {
		return nil, fmt.Errorf("sign the certificate of %s: %w", name, err)
	}
	parsed, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("read the certificate of %s: %w", name, err)
	}
	return &Identity{
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		Key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}),
		Parsed:      parsed,
		signer:      key,
	}, nil
}
