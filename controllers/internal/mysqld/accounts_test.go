package mysqld

import (
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

func TestEveryPasswordIsNew(t *testing.T) {
	seen := map[string]bool{}
	for range 2 {
		passwords, err := ReadSecret(NewSecret())
		if err != nil {
			t.Fatal(err)
		}
		for _, password := range passwords {
			seen[password] = true
		}
	}
	if len(seen) != 2*len(accounts) {
		t.Errorf("two Secrets have %d different passwords", len(seen))
	}
}

func TestAnUnusablePasswordIsNamedByItsKeyOnly(t *testing.T) {
	for _, password := range []string{"", "tooShort", "0123456789abcdef'; DROP USER root"} {
		data := NewSecret()
		data[Replication.Key()] = []byte(password)
		if _, err := ReadSecret(data); err == nil || err.Error() != "key replication-password must hold 16 to 32 letters and digits" {
			t.Errorf("%q gives %v", password, err)
		}
	}
}

func TestAnErrorThatQuotesAStatementHidesItsPassword(t *testing.T) {
	passwords, err := ReadSecret(NewSecret())
	if err != nil {
		t.Fatal(err)
	}
	// A server cuts what it quotes at 80 characters, wherever that falls.
	for _, quoted := range []string{passwords[Replication], passwords[Replication][:9]} {
		refusal := &mysql.MySQLError{Number: 1064, Message: "You have an error in your SQL syntax near 'SOURCE_PASSWORD = '" + quoted + "' at line 1"}
		err := (&Session{passwords: passwords}).wrap("CHANGE REPLICATION SOURCE TO SOURCE_PASSWORD = ?", refusal)
		if strings.Contains(err.Error(), quoted) || !strings.Contains(err.Error(), "CHANGE REPLICATION SOURCE: Error 1064") {
			t.Errorf("got %v", err)
		}
	}
}
