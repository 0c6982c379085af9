package scenario

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

func loginKey(field **Login) key {
	return optional(recordOf("login", (*Login).keys)).key("login", field,
		"The [administrator's account](#login), for a server where root with `MYSQL_ROOT_PASSWORD` will not do.")
}

func (l *Login) keys() []key {
	secret := textThat("name", func(r *reader, n *yamlfile.Node, text string) {
		if len(validation.IsDNS1123Subdomain(text)) > 0 {
			r.want(n, "a Secret's name alone, such as db-passwords")
		}
	})
	return []key{
		someText.key("user", &l.User, "The name of the account.").needed(),
		secret.key("secret", &l.Secret, "The Secret that holds its password.").needed(),
		someText.key("key", &l.Key, "The key of the password in that Secret.").needed(),
	}
}
