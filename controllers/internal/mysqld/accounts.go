package mysqld

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
)

// Account is a MySQL user. Sessions are told apart by account, never by the
// address from which they seem to come.
type Account string

// The accounts of a cluster.
const (
	// Root belongs to the cluster's users. The operator never logs in with it.
	Root Account = "root"
	// Operator changes servers. At most one of its sessions acts on a server.
	Operator Account = "seatrial_operator"
	// Replication feeds replicas and clones.
	Replication Account = "seatrial_replication"
	// Monitor only reads a server's state.
	Monitor Account = "seatrial_monitor"
)

var accounts = []Account{Root, Operator, Replication, Monitor}

// Key returns the key of the account's password in the cluster's Secret.
func (a Account) Key() string { return strings.TrimPrefix(string(a), "seatrial_") + "-password" }

// SpareSuffix ends the name of a second Secret with the passwords, from which the first is put back and renewed.
const SpareSuffix = ".spare"

// InitScriptKey is the key in that Secret of the script that creates the accounts.
const InitScriptKey = "accounts.sql"

// Passwords holds the password of every account.
type Passwords map[Account]string

// password needs no quoting anywhere, and fits SOURCE_PASSWORD.
var password = regexp.MustCompile(`^[A-Za-z0-9]{16,32}$`)

// NewSecret returns the data of a Secret with random passwords.
func NewSecret() map[string][]byte { return newPasswords().secret() }

func newPasswords() Passwords {
	passwords := Passwords{}
	for _, account := range accounts {
		passwords[account] = rand.Text()
	}
	return passwords
}

func (p Passwords) secret() map[string][]byte {
	data := map[string][]byte{}
	for _, account := range accounts {
		data[account.Key()] = []byte(p[account])
	}
	// The script is not logged, or each member would begin with transactions of
	// its own. super_read_only is persisted last, as in my.cnf it would stop the
	// image from initialising. CONNECTION_ADMIN admits an account in offline mode.
	data[InitScriptKey] = fmt.Appendf(nil, `SET sql_log_bin=0;
CREATE USER '%[1]s'@'%%' IDENTIFIED BY '%[2]s';
GRANT ALL ON *.* TO '%[1]s'@'%%';
CREATE USER '%[3]s'@'%%' IDENTIFIED BY '%[4]s';
GRANT REPLICATION SLAVE, BACKUP_ADMIN, CONNECTION_ADMIN ON *.* TO '%[3]s'@'%%';
CREATE USER '%[5]s'@'%%' IDENTIFIED BY '%[6]s';
GRANT REPLICATION CLIENT, CONNECTION_ADMIN ON *.* TO '%[5]s'@'%%';
SET PERSIST super_read_only=ON;
`, Operator, data[Operator.Key()], Replication, data[Replication.Key()], Monitor, data[Monitor.Key()])
	return data
}

// ReadSecret returns the passwords in the data of a Secret.
func ReadSecret(data map[string][]byte) (Passwords, error) { return readPasswords(data, "") }

func readPasswords(data map[string][]byte, prefix string) (Passwords, error) {
	passwords := Passwords{}
	for _, account := range accounts {
		key := prefix + account.Key()
		if !password.Match(data[key]) {
			return nil, fmt.Errorf("key %s must hold 16 to 32 letters and digits", key)
		}
		passwords[account] = string(data[key])
	}
	return passwords, nil
}

// redact hides the passwords in text, and any that has been cut short.
func (p Passwords) redact(text string) string {
	const shortest = 4
	for _, password := range p {
		for n := len(password); n >= shortest; n-- {
			text = strings.ReplaceAll(text, password[:n], "***")
		}
	}
	return text
}
