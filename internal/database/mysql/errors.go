package mysql

import (
	"errors"
	"slices"

	driver "github.com/go-sql-driver/mysql"
)

// MySQL's error numbers.
const (
	databaseDenied      = 1044
	accessDenied        = 1045
	noSuchDatabase      = 1049
	serverShutdown      = 1053
	syntaxError         = 1064
	hostDenied          = 1130
	tableDenied         = 1142
	noSuchTable         = 1146
	lockWaitTimeout     = 1205
	deadlock            = 1213
	privilegeDenied     = 1227
	preventedByOption   = 1290
	queryInterrupted    = 1317
	noBinaryLog         = 1381
	grantDenied         = 1410
	readOnlyTransaction = 1792
	readOnlyMode        = 1836
	sessionKilled       = 3169
)

func isServerError(err error, numbers ...uint16) bool {
	var answer *driver.MySQLError
	return errors.As(err, &answer) && slices.Contains(numbers, answer.Number)
}

// IsRefusal is true of the errors that come before a commit. After any other, such
// as "query execution was interrupted", the write may have taken effect.
func (Database) IsRefusal(err error) bool {
	return isServerError(err, databaseDenied, noSuchDatabase, tableDenied, noSuchTable,
		lockWaitTimeout, deadlock, preventedByOption, readOnlyTransaction, readOnlyMode)
}

// IsLoginDenied reports whether the server turned an account away.
func (Database) IsLoginDenied(err error) bool { return isServerError(err, accessDenied, hostDenied) }

// IsSyntaxError reports whether the server could not parse a statement.
func (Database) IsSyntaxError(err error) bool { return isServerError(err, syntaxError) }

// IsCutOff reports whether a statement ended because its connection, session or server did, or it was killed.
func (Database) IsCutOff(err error) bool {
	var answer *driver.MySQLError
	return err != nil && !errors.As(err, &answer) || isServerError(err, serverShutdown, queryInterrupted, sessionKilled)
}
