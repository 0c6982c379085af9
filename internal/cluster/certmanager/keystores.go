package certmanager

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// addKeystores puts in a Secret's data those that the Certificate asks for. It takes them
// from old if they are there, since no two encodings are alike.
func (k *keeper) addKeystores(data, old map[string][]byte, pair *keyPair) error {
	for _, format := range []struct {
		suffix string
		spec   keystoreSpec
		encode func(keystoreSpec, *keyPair, string) (keys, trust []byte, err error)
	}{
		{"p12", k.certificate.Spec.Keystores.PKCS12, encodePKCS12},
		{"jks", k.certificate.Spec.Keystores.JKS, encodeJKS},
	} {
		if !format.spec.Create {
			continue
		}
		keysName, trustName := "keystore."+format.suffix, "truststore."+format.suffix
		keys, trust := old[keysName], old[trustName]
		if len(keys) == 0 || len(trust) == 0 && len(pair.roots) > 0 {
			password, err := k.password(format.spec)
			if err == nil {
				keys, trust, err = format.encode(format.spec, pair, password)
			}
			if err != nil {
				return fmt.Errorf("%s cannot be made: %w", keysName, err)
			}
		}
		if data[keysName] = keys; len(pair.roots) > 0 {
			data[trustName] = trust
		}
	}
	return nil
}

func (k *keeper) password(spec keystoreSpec) (string, error) {
	ref := spec.PasswordSecretRef
	if ref.Name == "" && spec.Password != "" {
		return spec.Password, nil
	}
	if secret := k.secret(ref.Name, k.certificate.Namespace); secret != nil && len(secret.Data[ref.Key]) > 0 {
		return string(secret.Data[ref.Key]), nil
	}
	return "", fmt.Errorf("there is no password under the key %q of a Secret %q", ref.Key, ref.Name)
}

var pkcs12Profiles = map[string]*pkcs12.Encoder{"LegacyDES": pkcs12.LegacyDES, "Modern2023": pkcs12.Modern2023, "Modern2026": pkcs12.Modern2026}

func encodePKCS12(spec keystoreSpec, pair *keyPair, password string) (keys, trust []byte, err error) {
	encoder := cmp.Or(pkcs12Profiles[spec.Profile], pkcs12.LegacyRC2) // cert-manager's default
	if keys, err = encoder.Encode(pair.key, pair.chain[0], slices.Concat(pair.chain[1:], pair.roots), password); err != nil {
		return nil, nil, err
	}
	trust, err = encoder.EncodeTrustStore(pair.roots, password)
	return keys, trust, err
}

func encodeJKS(spec keystoreSpec, pair *keyPair, password string) (keys, trust []byte, err error) {
	stored := func(c *x509.Certificate) keystore.Certificate {
		return keystore.Certificate{Type: "X509", Content: c.Raw}
	}
	store := keystore.New()
	for at, root := range pair.roots {
		alias := "ca"
		if at > 0 {
			alias = fmt.Sprintf("ca-%d", at)
		}
		if err := store.SetTrustedCertificateEntry(alias, keystore.TrustedCertificateEntry{CreationTime: time.Now(), Certificate: stored(root)}); err != nil {
			return nil, nil, err
		}
	}
	var withoutKey, withKey bytes.Buffer
	if err := store.Store(&withoutKey, []byte(password)); err != nil {
		return nil, nil, err
	}
	entry := keystore.PrivateKeyEntry{CreationTime: time.Now()}
	for _, c := range pair.chain {
		entry.CertificateChain = append(entry.CertificateChain, stored(c))
	}
	if entry.PrivateKey, err = x509.MarshalPKCS8PrivateKey(pair.key); err != nil {
		return nil, nil, err
	}
	if err := store.SetPrivateKeyEntry(cmp.Or(spec.Alias, "certificate"), entry, []byte(password)); err != nil {
		return nil, nil, err
	}
	err = store.Store(&withKey, []byte(password))
	return withKey.Bytes(), withoutKey.Bytes(), err
}
