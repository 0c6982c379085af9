package certmanager

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"time"
)

const defaultDuration, shortestDuration = 90 * 24 * time.Hour, time.Hour

var (
	keyUsages = map[string]x509.KeyUsage{
		"signing": x509.KeyUsageDigitalSignature, "digital signature": x509.KeyUsageDigitalSignature, "content commitment": x509.KeyUsageContentCommitment,
		"key encipherment": x509.KeyUsageKeyEncipherment, "key agreement": x509.KeyUsageKeyAgreement, "data encipherment": x509.KeyUsageDataEncipherment,
		"cert sign": x509.KeyUsageCertSign, "crl sign": x509.KeyUsageCRLSign, "encipher only": x509.KeyUsageEncipherOnly, "decipher only": x509.KeyUsageDecipherOnly,
	}
	extendedUsages = map[string]x509.ExtKeyUsage{
		"any": x509.ExtKeyUsageAny, "server auth": x509.ExtKeyUsageServerAuth, "client auth": x509.ExtKeyUsageClientAuth, "code signing": x509.ExtKeyUsageCodeSigning,
		"email protection": x509.ExtKeyUsageEmailProtection, "s/mime": x509.ExtKeyUsageEmailProtection, "ipsec end system": x509.ExtKeyUsageIPSECEndSystem,
		"ipsec tunnel": x509.ExtKeyUsageIPSECTunnel, "ipsec user": x509.ExtKeyUsageIPSECUser, "timestamping": x509.ExtKeyUsageTimeStamping,
		"ocsp signing": x509.ExtKeyUsageOCSPSigning, "microsoft sgc": x509.ExtKeyUsageMicrosoftServerGatedCrypto, "netscape sgc": x509.ExtKeyUsageNetscapeServerGatedCrypto,
	}
)

// template is a certificate for nobody yet, which is valid from now.
func (t terms) template() (x509.Certificate, error) {
	now := time.Now().Truncate(time.Second)
	template := x509.Certificate{
		NotBefore: now, NotAfter: now.Add(cmp.Or(t.Duration.Duration, defaultDuration)).Truncate(time.Second), IsCA: t.IsCA, BasicConstraintsValid: true,
	}
	if t.IsCA {
		template.KeyUsage = x509.KeyUsageCertSign
	}
	if len(t.Usages) == 0 {
		template.KeyUsage |= x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	}
	for _, name := range t.Usages {
		if usage, ok := keyUsages[name]; ok {
			template.KeyUsage |= usage
		} else if usage, ok := extendedUsages[name]; ok {
			template.ExtKeyUsage = append(template.ExtKeyUsage, usage)
		} else {
			return template, fmt.Errorf("spec.usages has %q, which is no key usage", name)
		}
	}
	return template, nil
}

// check finds what cert-manager's webhook refuses, and what only the real one can do.
func (s *certificateSpec) check() error {
	const longestCommonName, lacking = 64, "the stand-in for cert-manager does not support "
	duration := cmp.Or(s.Duration.Duration, defaultDuration)
	switch {
	case s.SecretName == "":
		return errors.New("spec.secretName must be set")
	case s.IssuerRef.Name == "":
		return errors.New("spec.issuerRef.name must be set")
	case s.LiteralSubject != "":
		return errors.New(lacking + "spec.literalSubject")
	case len(s.OtherNames) > 0:
		return errors.New(lacking + "spec.otherNames")
	case s.NameConstraints != nil:
		return errors.New(lacking + "spec.nameConstraints")
	case s.CommonName == "" && len(s.DNSNames)+len(s.IPAddresses)+len(s.URIs)+len(s.EmailAddresses) == 0:
		return errors.New("at least one of commonName, dnsNames, ipAddresses, uris and emailAddresses must be set")
	case len(s.CommonName) > longestCommonName:
		return fmt.Errorf("spec.commonName is longer than %d bytes", longestCommonName)
	case duration < shortestDuration:
		return fmt.Errorf("spec.duration is %s; want at least %s", duration, shortestDuration)
	case s.RenewBefore.Duration >= duration:
		return fmt.Errorf("spec.renewBefore is %s; want less than the duration, %s", s.RenewBefore.Duration, duration)
	}
	return nil
}

// order is what a Certificate asks for.
type order struct {
	template x509.Certificate
	key      keyType
}

func (s *certificateSpec) order() (o order, err error) {
	if err := s.check(); err != nil {
		return o, err
	}
	if o.key, err = s.PrivateKey.keyType(); err != nil {
		return o, err
	}
	if o.template, err = s.template(); err != nil {
		return o, err
	}
	o.template.Subject = pkix.Name{
		CommonName: s.CommonName, SerialNumber: s.Subject.SerialNumber, Organization: s.Subject.Organizations, OrganizationalUnit: s.Subject.OrganizationalUnits,
		Country: s.Subject.Countries, Locality: s.Subject.Localities, Province: s.Subject.Provinces, StreetAddress: s.Subject.StreetAddresses, PostalCode: s.Subject.PostalCodes,
	}
	o.template.DNSNames, o.template.EmailAddresses = s.DNSNames, s.EmailAddresses
	for _, written := range s.IPAddresses {
		address := net.ParseIP(written)
		if address == nil {
			return o, fmt.Errorf("spec.ipAddresses has %q, which is no IP address", written)
		}
		o.template.IPAddresses = append(o.template.IPAddresses, address)
	}
	for _, written := range s.URIs {
		uri, err := url.Parse(written)
		if err != nil {
			return o, fmt.Errorf("spec.uris: %w", err)
		}
		o.template.URIs = append(o.template.URIs, uri)
	}
	return o, nil
}

// renewalTime is zero for a certificate that is never renewed.
func (s *certificateSpec) renewalTime(issued *x509.Certificate) time.Time {
	life := issued.NotAfter.Sub(issued.NotBefore)
	before := life / 3
	switch percentage := s.RenewBeforePercentage; {
	case s.Renewal.Policy == "Disabled":
		return time.Time{}
	case s.RenewBefore.Duration > 0 && s.RenewBefore.Duration < life:
		before = s.RenewBefore.Duration
	case percentage > 0 && percentage < 100:
		before = life / 100 * time.Duration(percentage)
	}
	// A certificate's times are whole seconds, so one that lasted less would be due at once.
	return issued.NotBefore.Add(max(life-before, time.Second)).Truncate(time.Second)
}

// differences names the fields of a spec in which an issued certificate is not as its template. The aliases
// make no difference. Of one that was there before its Certificate, only the names count.
func differences(issued, template *x509.Certificate, aliases []string, adopted bool) (fields []string) {
	describe := func(c *x509.Certificate) map[string][]string {
		isAlias := func(name string) bool { return slices.Contains(aliases, name) }
		values := map[string][]string{
			"commonName": {c.Subject.CommonName}, "dnsNames": slices.DeleteFunc(slices.Clone(c.DNSNames), isAlias),
			"ipAddresses": slices.DeleteFunc(texts(c.IPAddresses), isAlias), "uris": texts(c.URIs), "emailAddresses": c.EmailAddresses,
		}
		if !adopted {
			values["duration"], values["isCA"] = []string{c.NotAfter.Sub(c.NotBefore).String()}, []string{fmt.Sprint(c.IsCA)}
			values["usages"] = []string{fmt.Sprint(c.KeyUsage, c.ExtKeyUsage)}
			for name, parts := range subjectOf(c) {
				for _, part := range parts {
					values["subject"] = append(values["subject"], name+"="+part)
				}
			}
		}
		return values
	}
	got, want := describe(issued), describe(template)
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, field := range slices.Sorted(maps.Keys(all)) {
		if !slices.Equal(asSet(got[field]), asSet(want[field])) {
			fields = append(fields, "spec."+field)
		}
	}
	return fields
}

// subjectOf gives a subject, but for its common name, by the words that a Secret's annotations have for the parts.
func subjectOf(c *x509.Certificate) map[string][]string {
	s := c.Subject
	return map[string][]string{
		"organizations": s.Organization, "organizationalunits": s.OrganizationalUnit, "countries": s.Country, "provinces": s.Province,
		"localities": s.Locality, "postalcodes": s.PostalCode, "streetaddresses": s.StreetAddress, "serialnumber": asSet([]string{s.SerialNumber}),
	}
}

func asSet(values []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(values))), func(value string) bool { return value == "" })
}

func texts[T fmt.Stringer](values []T) (all []string) {
	for _, value := range values {
		all = append(all, value.String())
	}
	return all
}
