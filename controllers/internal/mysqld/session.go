package mysqld

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// The error numbers that change what the operator does.
const (
	errAccessDenied    = 1045
	errFileExists      = 1086
	errUnknownThread   = 1094
	errLockWaitTimeout = 1205
	errInterrupted     = 1317
	errSessionKilled   = 3169
	errNoSupervisor    = 3707
	errIdleTooLong     = 4031
	errRelayLogWrite   = 13122
)

// A Session is one connection. It never reconnects: once it has been killed, or
// a context has ended during one of its statements, every statement fails.
type Session struct {
	db        *sql.DB
	conn      *sql.Conn
	passwords Passwords
}

// Connect logs in to a server.
func Connect(ctx context.Context, to Access, account Account) (*Session, error) {
	s, err := logIn(ctx, to, account, to.Passwords[account])
	for _, password := range to.Former {
		if account == Operator && hasNumber(err, errAccessDenied) {
			s, err = logIn(ctx, to, account, password)
		}
	}
	return s, err
}

func logIn(ctx context.Context, to Access, account Account, password string) (*Session, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(to.Host, strconv.Itoa(Port))
	config.User, config.Passwd = string(account), password
	if to.Name == "" {
		config.TLSConfig = "preferred"
	} else {
		config.TLS = &tls.Config{ServerName: to.Name, RootCAs: pool(to.Authority), MinVersion: tls.VersionTLS12}
	}
	// Replication statements cannot be prepared with parameters.
	config.InterpolateParams = true
	config.MultiStatements = true
	config.Params = map[string]string{"lock_wait_timeout": "1", "autocommit": "1", "max_execution_time": "0"}
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", config.Addr, err)
	}
	db := sql.OpenDB(connector)
	// An idle second session would pass for a rival.
	db.SetMaxIdleConns(0)
	conn, err := db.Conn(ctx)
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("connect to %s: %w", config.Addr, err)
	}
	return &Session{db: db, conn: conn, passwords: to.Passwords}, nil
}

// WarmLogin logs in and out. A server hashes an account's password thousands of
// times at its first login and then remembers it, so a failover is spared that.
// A login that fails costs only this saving.
func WarmLogin(ctx context.Context, to Access, account Account) {
	if s, err := Connect(ctx, to, account); err == nil {
		s.Close()
	}
}

// second opens another connection to the same server. The caller closes its conn.
func (s *Session) second(ctx context.Context) (*Session, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("open a second session: %w", err)
	}
	return &Session{conn: conn, passwords: s.passwords}, nil
}

// Close ends the session without waiting for the server.
func (s *Session) Close() {
	_ = s.conn.Close()
	_ = s.db.Close()
}

func (s *Session) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.conn.ExecContext(ctx, statement, args...)
	return s.wrap(statement, err)
}

func (s *Session) scan(ctx context.Context, query string, into ...any) error {
	return s.wrap(query, s.conn.QueryRowContext(ctx, query).Scan(into...))
}

// A table is a query's rows, by column name. NULL is the empty string.
type table []map[string]string

func (s *Session) rows(ctx context.Context, query string) (table, error) {
	tables, err := s.tables(ctx, query)
	if err != nil {
		return nil, err
	}
	return tables[0], nil
}

// tables sends queries together. The server runs them in order, and each gives one table.
func (s *Session) tables(ctx context.Context, queries ...string) ([]table, error) {
	rows, err := s.conn.QueryContext(ctx, strings.Join(queries, "; "))
	if err != nil {
		return nil, s.wrap(queries[0], err)
	}
	defer rows.Close()
	tables := make([]table, len(queries))
	for i, query := range queries {
		if i > 0 && !rows.NextResultSet() {
			return nil, s.wrap(query, cmp.Or(rows.Err(), sql.ErrNoRows))
		}
		if tables[i], err = readTable(rows); err != nil {
			return nil, s.wrap(query, err)
		}
	}
	return tables, nil
}

func readTable(rows *sql.Rows) (all table, err error) {
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values := make([]sql.NullString, len(columns))
	into := make([]any, len(columns))
	for i := range values {
		into[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		row := make(map[string]string, len(columns))
		for i, column := range columns {
			row[column] = values[i].String
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// wrap names the statement by its first words. A server quotes a statement that
// it cannot parse, so its message is redacted.
func (s *Session) wrap(statement string, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		refusal.Message = s.passwords.redact(refusal.Message)
	}
	words := strings.Fields(statement)
	return fmt.Errorf("%s: %w", strings.Join(words[:min(len(words), 3)], " "), err)
}

// Disconnected reports whether an error is the end of a session, and not the server's answer to a statement.
func Disconnected(err error) bool {
	_, answered := errors.AsType[*mysql.MySQLError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !answered && !untrusted || hasNumber(err, errInterrupted, errSessionKilled, errIdleTooLong)
}

func hasNumber(err error, numbers ...uint16) bool {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, refusal.Number)
}
