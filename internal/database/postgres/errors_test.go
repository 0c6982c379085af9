package postgres_test

import (
	"io"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seatrial/seatrial/internal/database/postgres"
)

func TestOnlyARollbackIsARefusal(t *testing.T) {
	for name, c := range map[string]struct {
		err     error
		refused bool
	}{
		"a standby":              {&pgconn.PgError{Severity: "ERROR", Code: "25006"}, true},
		"in another language":    {&pgconn.PgError{Severity: "FEHLER", SeverityUnlocalized: "ERROR", Code: "42P01"}, true},
		"a cancelled statement":  {&pgconn.PgError{Severity: "ERROR", Code: "57014"}, false},
		"a shutdown":             {&pgconn.PgError{Severity: "FATAL", Code: "57P01"}, false},
		"a session that is over": {&pgconn.PgError{Severity: "FATAL", Code: "40001"}, false},
		"a pooler's timeout":     {&pgconn.PgError{Severity: "ERROR", Code: "08P01"}, false},
		"silence":                {io.ErrUnexpectedEOF, false},
	} {
		if got := (postgres.Database{}).IsRefusal(c.err); got != c.refused {
			t.Errorf("%s: IsRefusal is %t", name, got)
		}
	}
}
