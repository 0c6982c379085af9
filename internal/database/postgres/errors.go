package postgres

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// PostgreSQL's SQLSTATE codes.
const (
	protocolViolation    = "08P01"
	readOnlyTransaction  = "25006"
	notAuthorized        = "28000"
	wrongPassword        = "28P01"
	noSuchDatabase       = "3D000"
	serializationFailure = "40001"
	deadlock             = "40P01"
	privilegeDenied      = "42501"
	syntaxError          = "42601"
	noSuchTable          = "42P01"
	lockNotAvailable     = "55P03"
	queryCanceled        = "57014"
)

func isServerError(err error, codes ...string) bool {
	var answer *pgconn.PgError
	return errors.As(err, &answer) && slices.Contains(codes, answer.Code)
}

// isStatementError is true of an error that the session outlives.
func isStatementError(err error) bool {
	var answer *pgconn.PgError
	return errors.As(err, &answer) && (answer.SeverityUnlocalized == "ERROR" || answer.Severity == "ERROR")
}

// IsRefusal is true of the errors that roll a statement back. One that ends the
// session, or that a pooler makes up, may come after the commit.
func (Database) IsRefusal(err error) bool {
	return isStatementError(err) &&
		isServerError(err, readOnlyTransaction, serializationFailure, deadlock, privilegeDenied, noSuchTable, lockNotAvailable)
}

// IsLoginDenied implements [database.Driver]. PgBouncer has one code for all its errors.
func (Database) IsLoginDenied(err error) bool {
	return isServerError(err, notAuthorized, wrongPassword, noSuchDatabase) ||
		isServerError(err, protocolViolation) && strings.Contains(err.Error(), "authentication failed")
}

// IsSyntaxError implements [database.Database].
func (Database) IsSyntaxError(err error) bool { return isServerError(err, syntaxError) }

// IsCutOff implements [database.Database].
func (Database) IsCutOff(err error) bool {
	return err != nil && !isStatementError(err) || isServerError(err, queryCanceled)
}
