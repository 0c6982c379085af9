package controlplane

import (
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/seatrial/seatrial/internal/host/certificate"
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
	authority, err := certificate.NewAuthority("seatrial-ca")
	if err != nil {
		return nil, err
	}
	serving, err := authority.Server("kube-apiserver", "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")
	if err != nil {
		return nil, err
	}
	kubelet, err := authority.Client("kube-apiserver-kubelet-client")
	if err != nil {
		return nil, err
	}
	accountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, err
	}

	c := &credentials{dir: dir, host: fmt.Sprintf("https://127.0.0.1:%d", port), authority: authority.Certificate, adminToken: rand.Text(), kubeletClient: kubelet.Parsed}
	managerToken := rand.Text()
	managerConfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"plane": {Server: c.host, CertificateAuthorityData: c.authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"manager": {Token: managerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"plane": {Cluster: "plane", AuthInfo: "manager"}},
		CurrentContext: "plane",
	})
	for name, content := range map[string][]byte{
		authorityFile:     c.authority,
		servingCertFile:   serving.Certificate,
		servingKeyFile:    serving.Key,
		kubeletCertFile:   kubelet.Certificate,
		kubeletKeyFile:    kubelet.Key,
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
