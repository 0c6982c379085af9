package certmanager

import (
	"cmp"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/scenario/known"
)

const (
	certificateKind   = "Certificate"
	requestKind       = "CertificateRequest"
	issuerKind        = "Issuer"
	clusterIssuerKind = "ClusterIssuer"
)

// These are the fields of cert-manager's kinds that the manager reads or writes.
type (
	certificate struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              certificateSpec   `json:"spec"`
		Status            certificateStatus `json:"status"`
	}
	certificateSpec struct {
		terms
		CommonName string `json:"commonName"`
		Subject    struct {
			Organizations       []string `json:"organizations"`
			OrganizationalUnits []string `json:"organizationalUnits"`
			Countries           []string `json:"countries"`
			Localities          []string `json:"localities"`
			Provinces           []string `json:"provinces"`
			StreetAddresses     []string `json:"streetAddresses"`
			PostalCodes         []string `json:"postalCodes"`
			SerialNumber        string   `json:"serialNumber"`
		} `json:"subject"`
		DNSNames       []string `json:"dnsNames"`
		IPAddresses    []string `json:"ipAddresses"`
		URIs           []string `json:"uris"`
		EmailAddresses []string `json:"emailAddresses"`

		RenewBefore           metav1.Duration `json:"renewBefore,omitzero"`
		RenewBeforePercentage int             `json:"renewBeforePercentage"`
		Renewal               struct {
			Policy string `json:"policy"`
		} `json:"renewal"`

		PrivateKey     keySpec `json:"privateKey"`
		SecretName     string  `json:"secretName"`
		SecretTemplate struct {
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"secretTemplate"`
		AdditionalOutputFormats []struct {
			Type string `json:"type"`
		} `json:"additionalOutputFormats"`
		Keystores struct {
			JKS    keystoreSpec `json:"jks"`
			PKCS12 keystoreSpec `json:"pkcs12"`
		} `json:"keystores"`

		// These are read only to be refused.
		LiteralSubject  string            `json:"literalSubject"`
		OtherNames      []json.RawMessage `json:"otherNames"`
		NameConstraints *json.RawMessage  `json:"nameConstraints"`
	}
	// terms are what a Certificate and a CertificateRequest have in common.
	terms struct {
		IssuerRef issuerRef       `json:"issuerRef"`
		Duration  metav1.Duration `json:"duration,omitzero"`
		IsCA      bool            `json:"isCA"`
		Usages    []string        `json:"usages"`
	}
	issuerRef struct {
		Name  string `json:"name"`
		Kind  string `json:"kind"`
		Group string `json:"group"`
	}
	keySpec struct {
		Algorithm      string `json:"algorithm"`
		Size           int    `json:"size"`
		Encoding       string `json:"encoding"`
		RotationPolicy string `json:"rotationPolicy"`
	}
	keystoreSpec struct {
		Create            bool   `json:"create"`
		Alias             string `json:"alias"`
		Profile           string `json:"profile"`
		Password          string `json:"password"`
		PasswordSecretRef struct {
			Name string `json:"name"`
			Key  string `json:"key"`
		} `json:"passwordSecretRef"`
	}
	certificateStatus struct {
		Conditions conditions `json:"conditions"`
		// The times are written even when zero, so that a patch removes them.
		NotBefore   metav1.Time `json:"notBefore"`
		NotAfter    metav1.Time `json:"notAfter"`
		RenewalTime metav1.Time `json:"renewalTime"`
		Revision    int         `json:"revision,omitempty"`
	}

	request struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			terms
			Request []byte `json:"request"`
		} `json:"spec"`
		Status requestStatus `json:"status"`
	}
	requestStatus struct {
		Conditions  conditions  `json:"conditions"`
		Certificate []byte      `json:"certificate,omitempty"`
		CA          []byte      `json:"ca,omitempty"`
		FailureTime metav1.Time `json:"failureTime,omitzero"`
	}

	issuer struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			SelfSigned *authoritySpec `json:"selfSigned"`
			CA         *authoritySpec `json:"ca"`
			ACME       *struct{}      `json:"acme"`
			Vault      *struct{}      `json:"vault"`
			Venafi     *struct{}      `json:"venafi"`
		} `json:"spec"`
		Status issuerStatus `json:"status"`
	}
	authoritySpec struct {
		SecretName             string   `json:"secretName"`
		CRLDistributionPoints  []string `json:"crlDistributionPoints"`
		OCSPServers            []string `json:"ocspServers"`
		IssuingCertificateURLs []string `json:"issuingCertificateURLs"`
	}
	issuerStatus struct {
		Conditions conditions `json:"conditions"`
	}
)

func (r issuerRef) withDefaults() issuerRef {
	return issuerRef{Name: r.Name, Kind: cmp.Or(r.Kind, issuerKind), Group: cmp.Or(r.Group, known.CertManager)}
}

func (r issuerRef) String() string {
	r = r.withDefaults()
	return r.Kind + "." + r.Group + "/" + r.Name
}
