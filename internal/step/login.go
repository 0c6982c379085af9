package step

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/scenario"
)

// login applies a step's account and TLS to a server. Secrets are read for every
// connection, since an operator may change them. It may be called from any goroutine.
func (d *Databases) login(server database.Server, access scenario.Access) (_ database.Server, err error) {
	if login := access.Login; login != nil {
		server.Database = cmp.Or(login.Database, server.Database)
		// The stock password is not sent in another's name.
		if login.User != "" && login.User != server.User || login.UserKey != "" {
			server.User, server.Password = login.User, ""
		}
		if server.User, err = d.secretValue("login", login.Secret, login.UserKey, server.User); err != nil {
			return server, err
		}
		if server.Password, err = d.secretValue("login", login.Secret, login.Key, server.Password); err != nil {
			return server, err
		}
	}
	if access.TLS != nil {
		server.TLS, err = d.tlsConfig(access.TLS)
	}
	return server, err
}

// loginAdvice is the remedy to add to an error that says the stock account was turned away.
func loginAdvice(access scenario.Access) string {
	if access.Login == nil {
		return " (`login` names another account)"
	}
	return ""
}

// secretValue gives fallback if the Secret or the key is not named. option is the step's key, for messages.
func (d *Databases) secretValue(option, secret, key, fallback string) (string, error) {
	if secret == "" || key == "" {
		return fallback, nil
	}
	data, exists := d.tenant.Secret(secret)
	if !exists {
		return "", fmt.Errorf("%s: secret/%s does not exist", option, secret)
	}
	value, ok := data[key]
	if !ok {
		return "", invalidf("%s: secret/%s has no key %q; it has %s", option, secret, key, strings.Join(slices.Sorted(maps.Keys(data)), ", "))
	}
	return string(value), nil
}

// certificates are in PEM. Those that a step does not name are empty.
type certificates struct{ authority, client, key string }

func (d *Databases) certificates(t *scenario.TLS) (c certificates, err error) {
	if c.authority, err = d.secretValue("tls", t.CASecret, t.CAKey, ""); err != nil {
		return c, err
	}
	if c.client, err = d.secretValue("tls", t.ClientSecret, corev1.TLSCertKey, ""); err != nil {
		return c, err
	}
	c.key, err = d.secretValue("tls", t.ClientSecret, corev1.TLSPrivateKeyKey, "")
	return c, err
}

func (d *Databases) tlsConfig(t *scenario.TLS) (*tls.Config, error) {
	c, err := d.certificates(t)
	if err != nil {
		return nil, err
	}
	// Go verifies either the chain and the name, or nothing. A pod is dialled by address, so the name is optional here.
	config := &tls.Config{InsecureSkipVerify: true, ServerName: t.ServerName}
	if t.ClientSecret != "" {
		pair, err := tls.X509KeyPair([]byte(c.client), []byte(c.key))
		if err != nil {
			return nil, invalidf("tls: secret/%s holds no certificate with its key: %w", t.ClientSecret, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if t.CASecret == "" {
		return config, nil
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(c.authority)) {
		return nil, invalidf("tls: the key %q of secret/%s holds no certificate in PEM", t.CAKey, t.CASecret)
	}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if len(state.PeerCertificates) == 0 {
			return errors.New("the server sent no certificate")
		}
		options := x509.VerifyOptions{Roots: roots, DNSName: t.ServerName, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
	return config, nil
}
