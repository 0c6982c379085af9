package scenario

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Access says how `sql` and `traffic` get into a server.
type Access struct {
	// Database is empty if the ports are to tell.
	Database string
	// Login is nil for the stock image's administrator.
	Login *Login
	// TLS is nil unless it is required.
	TLS *TLS
}

// Login is an account. What is empty is as for the stock image's administrator.
type Login struct {
	User string
	// Secret holds the password under Key, and the user's name under UserKey.
	Secret, Key, UserKey string
	Database             string
}

// TLS is what is verified of a server, and shown to it.
type TLS struct{ CASecret, CAKey, ServerName, ClientSecret string }

// DatabaseNames are the values of `database`.
var DatabaseNames = []string{"mysql", "postgres", "postgresql", "redis", "valkey"}

func (a *Access) keys() []key {
	return []key{
		oneOf(DatabaseNames...).key("database", &a.Database, "The kind of server. By default [the ports tell](databases.md#which-database), and failing that it is MySQL."),
		optional(loginForm).key("login", &a.Login, "The [account](#login), for a server where the stock image's administrator will not do."),
		tlsForm.key("tls", &a.TLS, "Requires TLS. A map [says what to verify](#tls)."),
	}
}

var secretName = textThat("name", func(r *reader, n *yamlfile.Node, text string) {
	if len(validation.IsDNS1123Subdomain(text)) > 0 {
		r.want(n, "a Secret's name alone, such as db-passwords")
	}
})

func (l *Login) keys() []key {
	return []key{
		someText.key("user", &l.User, "The name of the account."),
		secretName.key("secret", &l.Secret, "The Secret that holds its password."),
		someText.key("key", &l.Key, "The key of the password in that Secret."),
		someText.key("userKey", &l.UserKey, "The key of the account's name in that Secret, in place of `user`."),
		someText.key("database", &l.Database, "The name of the database to use, or in Redis its number."),
	}
}

var loginForm = form[Login]{noun: "map", schema: filled(objectSchema(new(Login).keys())), read: func(r *reader, n *yamlfile.Node) (l Login) {
	if !r.fill(n, "login", l.keys()) {
		return l
	}
	r.exclude(n, "user", "userKey", "an account has one name")
	if len(n.Fields) == 0 {
		r.want(n, "a map with keys such as user, secret and key")
	}
	if len(present(n, []string{"key", "userKey"})) > 0 && n.Get("secret") == nil {
		r.report(n.Position.Errorf(`login needs "secret" (name)`))
	}
	if n.Get("secret") != nil && len(present(n, []string{"key", "userKey"})) == 0 {
		r.report(n.Position.Errorf(`login needs "key" (text)`))
	}
	return l
}}

func (t *TLS) keys() []key {
	return []key{
		secretName.key("caSecret", &t.CASecret, "The Secret that holds the authority by which the server's certificate must be signed. Without it nothing is verified."),
		someText.key("caKey", &t.CAKey, "The key of the authority's certificate in that Secret.").or("ca.crt"),
		someText.key("serverName", &t.ServerName, "A name that the server's certificate must have."),
		secretName.key("clientSecret", &t.ClientSecret, "The Secret whose `tls.crt` and `tls.key` are shown to the server."),
	}
}

var tlsForm = form[*TLS]{
	noun: "boolean, or map", schema: &schema{AnyOf: []*schema{boolean.schema, objectSchema(new(TLS).keys())}},
	read: func(r *reader, n *yamlfile.Node) *TLS {
		t := &TLS{}
		if n.Kind != yamlfile.Map {
			if on, ok := yamlfile.OldBool(n.Text); !ok {
				r.want(n, "true, false, or a map with keys such as caSecret")
			} else if !on {
				return nil
			}
			return t
		}
		if r.fill(n, "tls", t.keys()) && n.Get("caSecret") == nil {
			for _, name := range present(n, []string{"caKey", "serverName"}) {
				r.report(keyOf(n, name).Position.Errorf(`%q needs "caSecret": without an authority nothing is verified`, name))
			}
		}
		return t
	},
}
