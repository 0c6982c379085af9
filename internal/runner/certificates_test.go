package runner_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/pavlo-v-chernykh/keystore-go/v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/cluster/certmanager"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/report/timeline"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// The runs share a control plane, and all have issuers of the same names.
func TestCertManager(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T){
		"Secrets hold what was asked for":    secretsHoldWhatWasAskedFor,
		"Certificates are issued again":      certificatesAreIssuedAgain,
		"a failure says why none was issued": failureSaysWhyNoneWasIssued,
		"a request is signed":                requestIsSigned,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func mustPass(t *testing.T, s *scenario.Scenario) runner.Result {
	t.Helper()
	result := run(t, s, 1)
	if result.Verdict != verdict.Pass {
		t.Fatalf("\n%s", report.RunText(result.Run, ""))
	}
	return result
}

func lastOf(t *testing.T, result runner.Result, object string) *history.Change {
	t.Helper()
	for _, entry := range slices.Backward(result.History) {
		if entry.Change != nil && entry.Change.String() == object {
			return entry.Change
		}
	}
	t.Fatalf("there is no %s", object)
	return nil
}

func dataOf(t *testing.T, result runner.Result, name string) map[string][]byte {
	t.Helper()
	var secret corev1.Secret
	if err := lastOf(t, result, "secret/"+name).Decode(&secret); err != nil {
		t.Fatal(err)
	}
	return secret.Data
}

// verify returns a server's certificate, and its chain as a client that trusts root sees it.
func verify(t *testing.T, chain, key, root []byte) (tls.Certificate, []*x509.Certificate) {
	t.Helper()
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		t.Fatal(err)
	}
	options := x509.VerifyOptions{DNSName: "db.example", Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	options.Roots.AppendCertsFromPEM(root)
	options.Intermediates.AppendCertsFromPEM(chain)
	chains, err := pair.Leaf.Verify(options)
	if err != nil {
		t.Fatal(err)
	}
	return pair, chains[0]
}

func secretsHoldWhatWasAskedFor(t *testing.T) {
	result := mustPass(t, load(t, "testdata/certificates/contents.yaml")[0])
	type content struct {
		Block          string
		Algorithm      x509.PublicKeyAlgorithm
		Sent, Verified int
		Life           time.Duration
		Usage          x509.KeyUsage
		Extended       []x509.ExtKeyUsage
	}
	const quarter, usual = 90 * 24 * time.Hour, x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	for name, want := range map[string]content{
		"rsa":     {"RSA PRIVATE KEY", x509.RSA, 2, 3, 24 * time.Hour, x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}},
		"ecdsa":   {"PRIVATE KEY", x509.ECDSA, 1, 2, quarter, usual, nil},
		"ed25519": {"PRIVATE KEY", x509.Ed25519, 1, 1, quarter, usual, nil},
	} {
		data := dataOf(t, result, name)
		pair, chain := verify(t, data["tls.crt"], data["tls.key"], data["ca.crt"])
		block, _ := pem.Decode(data["tls.key"])
		leaf := pair.Leaf
		got := content{block.Type, leaf.PublicKeyAlgorithm, len(pair.Certificate), len(chain), leaf.NotAfter.Sub(leaf.NotBefore), leaf.KeyUsage, leaf.ExtKeyUsage}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("secret/%s (-want +got):\n%s", name, diff)
		}
	}

	data := dataOf(t, result, "rsa")
	pair, _ := verify(t, data["tls-combined.pem"], data["tls-combined.pem"], dataOf(t, result, "root")["tls.crt"])
	if key, err := x509.ParsePKCS1PrivateKey(data["key.der"]); err != nil || !key.Equal(pair.PrivateKey) {
		t.Errorf("key.der is not the key: %v", err)
	}
	if _, leaf, signers, err := pkcs12.DecodeChain(data["keystore.p12"], "changeit"); err != nil || !leaf.Equal(pair.Leaf) || len(signers) != 2 {
		t.Errorf("keystore.p12 is not the certificate with its 2 signers: it has %d, %v", len(signers), err)
	}
	if roots, err := pkcs12.DecodeTrustStore(data["truststore.p12"], "changeit"); err != nil || len(roots) != 1 || roots[0].Subject.CommonName != "root" {
		t.Errorf("truststore.p12 is not the root: %v", err)
	}
	for name, wantKey := range map[string]bool{"keystore.jks": true, "truststore.jks": false} {
		store := keystore.New()
		if err := store.Load(bytes.NewReader(data[name]), []byte("changeit")); err != nil || !store.IsTrustedCertificateEntry("ca") || store.IsPrivateKeyEntry("db") != wantKey {
			t.Errorf("%s holds %v: %v", name, store.Aliases(), err)
		}
	}

	var writers []string
	for _, event := range timeline.Build(result.History, result.Logs, nil).Events {
		if event.Writer != nil && event.Change != nil {
			writers = append(writers, fmt.Sprintf("%s %s by %s", event.Lane, event.Change.Type, event.Writer.Name))
		}
	}
	for _, want := range []string{"secret/rsa created by cert-manager", "certificate/rsa updated by cert-manager"} {
		if !slices.Contains(writers, want) {
			t.Errorf("want %q among %q", want, writers)
		}
	}
}

func certificatesAreIssuedAgain(t *testing.T) {
	for _, s := range load(t, "testdata/certificates/lifecycle.yaml") {
		mustPass(t, s)
	}
}

func failureSaysWhyNoneWasIssued(t *testing.T) {
	result := run(t, load(t, "testdata/certificates/unready.yaml")[0], 1)
	if result.Verdict != verdict.Fail {
		t.Fatalf("\n%s", report.RunText(result.Run, ""))
	}
	unready := certmanager.Unready(result.History)
	if len(unready) == 0 || !slices.Contains(result.Failure.Details, "note: "+unready[0]) {
		t.Errorf("the failure does not name the first of %q:\n%s", unready, report.RunText(result.Run, ""))
	}
	const waits, only = "Issuing certificate as Secret does not exist, but ", ", and Seatrial's cert-manager has only selfSigned and ca issuers"
	for name, why := range map[string]string{
		"acme":         waits + "issuer/public is not ready: ACME needs a server outside the cluster" + only,
		"keyless":      waits + `issuer/keyless is not ready: Error getting keypair for CA issuer: secrets "missing" not found`,
		"orphan":       waits + "clusterissuer/ca does not exist",
		"external":     waits + "PCA.example.com/pca is an external issuer" + only,
		"passwordless": waits + `keystore.jks cannot be made: there is no password under the key "password" of a Secret "store"`,
		"nameless":     "at least one of commonName, dnsNames, ipAddresses, uris and emailAddresses must be set",
		"mistyped":     `time: unknown unit "d" in duration "90d"`,
		"rival":        `Secret was issued for "root", which names the same Secret`,
	} {
		if want := "certificate/" + name + " is not ready: " + why; !slices.Contains(unready, want) {
			t.Errorf("want %q among %q", want, unready)
		}
	}
}

func requestIsSigned(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(rand.Reader)
	der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{DNSNames: []string{"db.example"}}, key)
	if err != nil {
		t.Fatal(err)
	}
	scenarios, err := scenario.Parse(fmt.Appendf(nil, `
extends: testdata/certificates/authority.yaml
steps:
  - apply:
      - {apiVersion: cert-manager.io/v1, kind: CertificateRequest, metadata: {name: good}, spec: {issuerRef: {name: ca}, request: %s}}
      - {apiVersion: cert-manager.io/v1, kind: CertificateRequest, metadata: {name: bad}, spec: {issuerRef: {name: ca}, request: dG9ybg==}}
  - {expect: certificaterequest/good, condition: Ready}
  - {expect: certificaterequest/bad, condition: Ready=False, cel: has(self.status.failureTime)}
`, base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}))), source.Position{File: "s.yaml"}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	request, err := lastOf(t, mustPass(t, scenarios[0]), "certificaterequest/good").Unstructured()
	if err != nil {
		t.Fatal(err)
	}
	status := func(field string) []byte {
		encoded, _, _ := unstructured.NestedString(request.Object, "status", field)
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		return decoded
	}
	encoded, _ := x509.MarshalPKCS8PrivateKey(key)
	if _, chain := verify(t, status("certificate"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), status("ca")); len(chain) != 3 {
		t.Errorf("got a chain of %d, want 3", len(chain))
	}
}
