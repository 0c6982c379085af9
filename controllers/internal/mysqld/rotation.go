package mysqld

import (
	"context"
	"maps"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/controllers/internal/gtid"
)

// Further keys of a Secret whose passwords are, or have been, rotated.
const (
	generationKey = "generation"
	formerKey     = "former-operator-passwords"
	stagedPrefix  = "next-"

	formerKept = 10
)

// Generation returns the spec.passwordGeneration that the passwords in a Secret's data answer.
func Generation(data map[string][]byte) int64 {
	generation, _ := strconv.ParseInt(string(data[generationKey]), 10, 64)
	return generation
}

// Stage returns the data with the next passwords beside the present ones.
func Stage(data map[string][]byte) map[string][]byte {
	data = maps.Clone(data)
	for account, password := range newPasswords() {
		data[stagedPrefix+account.Key()] = []byte(password)
	}
	return data
}

// Staged returns the next passwords, or nil.
func Staged(data map[string][]byte) Passwords {
	next, _ := readPasswords(data, stagedPrefix)
	return next
}

// Present returns the data without the next passwords.
func Present(data map[string][]byte) map[string][]byte {
	data = maps.Clone(data)
	maps.DeleteFunc(data, func(key string, _ []byte) bool { return strings.HasPrefix(key, stagedPrefix) })
	return data
}

// Newest returns, of copies of a Secret's data, the first of the latest generation, or nil.
func Newest(copies ...map[string][]byte) (data map[string][]byte) {
	for _, other := range copies {
		if data == nil || Generation(other) > Generation(data) {
			data = other
		}
	}
	return data
}

// Advance returns the data in which the staged passwords are the present ones.
func Advance(data map[string][]byte, generation int64) map[string][]byte {
	former := append([]string{string(data[Operator.Key()])}, strings.Fields(string(data[formerKey]))...)
	next := Staged(data).secret()
	next[formerKey] = []byte(strings.Join(former[:min(len(former), formerKept)], " "))
	next[generationKey] = strconv.AppendInt(nil, generation, 10)
	return next
}

// AddPasswords has a primary take the next passwords beside the session's own, whichever
// it took before. It returns what a replica must have executed to do the same.
func (s *Session) AddPasswords(ctx context.Context, next Passwords) (gtid.Set, error) {
	if err := s.alterAccounts(ctx, s.passwords, "IDENTIFIED BY ?"); err != nil {
		return gtid.Set{}, err
	}
	if err := s.alterAccounts(ctx, next, "IDENTIFIED BY ? RETAIN CURRENT PASSWORD"); err != nil {
		return gtid.Set{}, err
	}
	status, err := s.Status(ctx)
	if err != nil {
		return gtid.Set{}, err
	}
	return status.Executed, nil
}

// DropOldPasswords leaves each account the password that it was given last.
func (s *Session) DropOldPasswords(ctx context.Context) error {
	return s.alterAccounts(ctx, s.passwords, "DISCARD OLD PASSWORD")
}

// alterAccounts changes every account in one statement, and so all or none.
func (s *Session) alterAccounts(ctx context.Context, passwords Passwords, change string) error {
	var clauses []string
	add := func(account Account, host string) {
		clauses = append(clauses, "'"+string(account)+"'@'"+host+"' "+strings.Replace(change, "?", "'"+passwords[account]+"'", 1))
	}
	for _, account := range accounts {
		add(account, "%")
	}
	add(Root, "localhost")
	discreet := Session{conn: s.conn, passwords: passwords}
	return discreet.exec(ctx, "ALTER USER IF EXISTS "+strings.Join(clauses, ", "))
}
