package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

// The files that the plane's programs are given.
const (
	authorityFile     = "ca.crt"
	servingCertFile   = "serving.crt"
	servingKeyFile    = "serving.key"
	kubeletCertFile   = "kubelet-client.crt"
	kubeletKeyFile    = "kubelet-client.key"
	accountKeyFile    = "service-accounts.key"
	tokensFile        = "tokens.csv"
	managerConfigFile = "controller-manager.kubeconfig"
)

// credentials are new for every plane. Users have tokens, since the API server
// verifies a client's certificate again with each request.
type credentials struct {
	dir           string
	host          string
	authority     []byte // PEM
	adminToken    string
	kubeletClient *x509.Certificate
}

func newCredentials(dir string, port int) (*credentials, error) {
	authority, err := issue(&x509.Certificate{Subject: pkix.Name{CommonName: "seatrial-ca"}, IsCA: true, KeyUsage: x509.KeyUsageCertSign}, nil)
	if err != nil {
		return nil, err
	}
	serving, err := issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "kube-apiserver"},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames:    []string{"localhost", "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"},
	}, authority)
	if err != nil {
		return nil, err
	}
	kubelet, err := issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "kube-apiserver-kubelet-client"},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, authority)
	if err != nil {
		return nil, err
	}
	accountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, err
	}

	c := &credentials{dir: dir, host: fmt.Sprintf("https://127.0.0.1:%d", port), authority: authority.certificatePEM, adminToken: rand.Text(), kubeletClient: kubelet.certificate}
	managerToken := rand.Text()
	managerConfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"plane": {Server: c.host, CertificateAuthorityData: c.authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"manager": {Token: managerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"plane": {Cluster: "plane", AuthInfo: "manager"}},
		CurrentContext: "plane",
	})
	for name, content := range map[string][]byte{
		authorityFile:     c.authority,
		servingCertFile:   serving.certificatePEM,
		servingKeyFile:    serving.keyPEM,
		kubeletCertFile:   kubelet.certificatePEM,
		kubeletKeyFile:    kubelet.keyPEM,
		accountKeyFile:    accountKey,
		managerConfigFile: managerConfig,
		tokensFile:        fmt.Appendf(nil, "%s,admin,1,system:masters\n%s,system:kube-controller-manager,2,system:masters\n", c.adminToken, managerToken),
	} {
		if err == nil {
			err = os.WriteFile(c.path(name), content, 0o600)
		}
	}
	return c, err
}

func (c *credentials) path(file string) string { return filepath.Join(c.dir, file) }

func (c *credentials) admin() *rest.Config {
	return &rest.Config{Host: c.host, BearerToken: c.adminToken, TLSClientConfig: rest.TLSClientConfig{CAData: c.authority}, QPS: -1}
}

// identity is a key and its certificate.
type identity struct {
	certificate            *x509.Certificate
	key                    *ecdsa.PrivateKey
	certificatePEM, keyPEM []byte
}

// issue makes an identity, which signs for itself if there is no issuer.
func issue(template *x509.Certificate, issuer *identity) (*identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &identity{certificate: template, key: key}
	}
	template.BasicConstraintsValid = true
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.certificate, &key.PublicKey, issuer.key)
	if err != nil {
		return nil, err
	}
	certificate, parseErr := x509.ParseCertificate(der)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return &identity{certificate, key, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), keyPEM}, errors.Join(parseErr, keyErr)
}
