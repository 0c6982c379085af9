package mysqltest

import (
	"errors"
	"testing"

	"github.com/seatrial/seatrial/internal/host/tools"
)

// Lack says why this machine has no mysqld, if it has no means to install one. An install that fails, fails the test.
func Lack(t testing.TB) error {
	t.Helper()
	_, err := tools.Find(t.Context(), tools.MySQLD, tools.Options{})
	if _, cannot := errors.AsType[*tools.NoInstallerError](err); err != nil && !cannot {
		t.Fatal(err)
	}
	return err
}

// Need skips a test for the Lack of a mysqld.
func Need(t testing.TB) {
	t.Helper()
	if err := Lack(t); err != nil {
		t.Skip(err)
	}
}
