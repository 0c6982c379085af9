// Package postgres is the harness's client of PostgreSQL. It uses only the simple
// query protocol, which every pooler passes on.
package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seatrial/seatrial/internal/database"
)

// Database is PostgreSQL 12 or later.
type Database struct{}

// Marks implements [database.Database].
func (Database) Marks() database.Marks {
	return database.Marks{Names: []string{"postgres", "postgresql"}, Port: 5432}
}

// StockAccount implements [database.Database].
func (Database) StockAccount(getenv func(string) string) database.Account {
	return database.Account{User: cmp.Or(getenv("POSTGRES_USER"), "postgres"), Password: getenv("POSTGRES_PASSWORD"), Database: getenv("POSTGRES_DB")}
}

// neutralSettings override what pgconn would take from the user's PG variables and home directory.
const neutralSettings = "host=127.0.0.1 port=5432 user=none password=none passfile=/dev/null connect_timeout=0 " +
	"sslmode=disable sslrootcert='' sslcert='' sslkey='' sslnegotiation=postgres target_session_attrs=any channel_binding=prefer require_auth=''"

// closeLimit bounds the farewell to a server, which may have stopped reading.
const closeLimit = 100 * time.Millisecond

type connection struct{ conn *pgconn.PgConn }

func connect(ctx context.Context, server database.Server) (connection, error) {
	config, err := pgconn.ParseConfig(neutralSettings)
	if err != nil {
		return connection{}, err
	}
	config.Host, config.Port = server.Address.Addr().String(), server.Address.Port()
	config.User, config.Password, config.Database = server.User, server.Password, cmp.Or(server.Database, server.User)
	config.RuntimeParams = map[string]string{"application_name": "seatrial"}
	if config.TLSConfig = server.TLS; server.TLS == nil {
		// The server may insist on TLS. It is on this machine, with a certificate of its own making.
		config.TLSConfig = &tls.Config{InsecureSkipVerify: true}
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port}}
	}
	// When a statement is given up, pgconn dials again to cancel it. That would make
	// the server show a commit that no replica has confirmed.
	var connected atomic.Bool
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		if connected.Load() {
			return nil, net.ErrClosed
		}
		return server.Dial(ctx, server.Address)
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	connected.Store(true)
	if err != nil {
		return connection{}, fmt.Errorf("connecting to PostgreSQL as %s: %w", server.User, causeOf(err))
	}
	return connection{conn}, nil
}

// causeOf picks one line out of the failures of the attempts with TLS and without.
func causeOf(err error) error {
	var answer *pgconn.PgError
	var attempts interface{ Unwrap() []error }
	switch {
	case errors.As(err, &answer):
		return answer
	case errors.As(err, &attempts):
		all := attempts.Unwrap()
		return all[len(all)-1]
	}
	return err
}

func (c connection) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	return c.conn.Close(ctx)
}

// rows runs one statement. NULL is empty.
func (c connection) rows(ctx context.Context, statement string) ([][]string, error) {
	results, err := c.conn.Exec(ctx, statement).ReadAll()
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for _, result := range results {
		for _, cells := range result.Rows {
			row := make([]string, len(cells))
			for i, cell := range cells {
				row[i] = string(cell)
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// scan runs a statement that gives one row, and stores its cells.
func (c connection) scan(ctx context.Context, statement string, targets ...any) error {
	rows, err := c.rows(ctx, statement)
	if err != nil {
		return err
	}
	if len(rows) != 1 || len(rows[0]) != len(targets) {
		return fmt.Errorf("%s gave %q, and not one row of %d", statement, rows, len(targets))
	}
	for i, cell := range rows[0] {
		if cell == "" {
			continue
		}
		if _, err := fmt.Sscan(cell, targets[i]); err != nil {
			return fmt.Errorf("%s gave %q: %w", statement, cell, err)
		}
	}
	return nil
}
