// Package mysql is the harness's client of MySQL: the [database.Database] that
// traffic drives, and the session of the `sql` step.
package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"

	driver "github.com/go-sql-driver/mysql"

	"github.com/seatrial/seatrial/internal/database"
)

// Database is MySQL 8.0 or later.
type Database struct{}

// Marks implements [database.Database].
func (Database) Marks() database.Marks { return database.Marks{Names: []string{"mysql"}, Port: 3306} }

// StockAccount implements [database.Database].
func (Database) StockAccount(getenv func(string) string) database.Account {
	return database.Account{User: "root", Password: getenv("MYSQL_ROOT_PASSWORD")}
}

// Open connects. A query may hold several statements. The caller closes the result.
func Open(ctx context.Context, server database.Server) (*sql.DB, error) {
	config := configFor(server)
	config.MultiStatements = true
	db, err := newPool(config)
	if err != nil {
		return nil, err
	}
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("connecting to MySQL as %s: %w", server.User, err)
	}
	return db, nil
}

func configFor(server database.Server) *driver.Config {
	config := driver.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd = "tcp", server.Address.String(), server.User, server.Password
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) { return server.Dial(ctx, server.Address) }
	config.DBName = server.Database
	if config.TLS = server.TLS; config.TLS == nil {
		// The server may insist on TLS. It is on this machine, with a certificate of its own making.
		config.TLSConfig = "preferred"
	}
	config.Logger = &driver.NopLogger{}
	return config
}

func newPool(config *driver.Config) (*sql.DB, error) {
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// connection is one connection, which unlike a pool does not replace itself when it breaks.
type connection struct {
	pool *sql.DB
	conn *sql.Conn
}

// takeConnection takes over the pool, and closes it if it fails.
func takeConnection(ctx context.Context, pool *sql.DB) (connection, error) {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return connection{}, errors.Join(err, pool.Close())
	}
	return connection{pool: pool, conn: conn}, nil
}

func (c connection) close() error { return errors.Join(c.conn.Close(), c.pool.Close()) }
