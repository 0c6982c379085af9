package redis

import (
	"errors"
	"slices"
	"strings"

	driver "github.com/redis/go-redis/v9"
)

// isAnswer reports whether an error is the server's.
func isAnswer(err error) bool { return errors.As(err, new(driver.Error)) }

// hasPrefix reports whether the server's error begins with one of the given runs of words.
func hasPrefix(err error, prefixes ...string) bool {
	var answer driver.Error
	return errors.As(err, &answer) && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(answer.Error()+" ", prefix+" ") })
}

// IsRefusal is true of the errors with which a server turns a command away before it runs it.
// ERR is not among them, since a proxy says that of a command whose fate it does not know.
func (Database) IsRefusal(err error) bool {
	return hasPrefix(err, "READONLY", "NOREPLICAS", "MASTERDOWN", "LOADING", "BUSY", "OOM", "MISCONF",
		"NOAUTH", "NOPERM", "WRONGTYPE", "MOVED", "ASK", "REDIRECT", "CLUSTERDOWN")
}

// IsLoginDenied implements [database.Driver].
func (Database) IsLoginDenied(err error) bool {
	return hasPrefix(err, "NOAUTH", "WRONGPASS", "DENIED", "ERR invalid password")
}

// IsSyntaxError implements [database.Database].
func (Database) IsSyntaxError(err error) bool {
	return errors.Is(err, errQuotes) || hasPrefix(err, "ERR syntax error", "ERR unknown command", "ERR unknown subcommand", "ERR wrong number of arguments")
}

// IsCutOff implements [database.Database].
func (Database) IsCutOff(err error) bool {
	return err != nil && !isAnswer(err) && !errors.Is(err, errQuotes) || hasPrefix(err, "UNBLOCKED")
}
