// Package database is what the harness needs of a replicated database in order
// to write to it, and to find out later which writes it has kept.
//
// The data is a set of numbers, called rows: a table with one column, or a
// sorted set. Nothing here assumes SQL. Each database is a package below this
// one, and a row in package catalog.
package database

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
)

// Driver is what traffic needs of a kind of server. It is safe for concurrent use.
type Driver interface {
	// Administer connects with the account that prepares the table and reads it back.
	Administer(ctx context.Context, server Server) (Admin, error)
	// Connect opens one connection of an application's. One that breaks is not made again.
	Connect(ctx context.Context, server Server, table Table) (Client, error)
	// IsRefusal reports whether an error of Client.Write proves that the write did
	// not take effect and never will. In doubt it is false.
	IsRefusal(err error) bool
	// IsLoginDenied reports whether the server turned an account away.
	IsLoginDenied(err error) bool
}

// Database is a kind of server whose protocol the harness speaks itself.
type Database interface {
	Driver
	Marks() Marks
	// StockAccount is the administrator that the stock image makes of a container's variables.
	StockAccount(getenv func(name string) string) Account
	// OpenSession connects. The caller closes the result.
	OpenSession(ctx context.Context, server Server) (Session, error)
	// IsSyntaxError reports whether a statement could not be parsed.
	IsSyntaxError(err error) bool
	// IsCutOff reports whether a statement ended because its connection, session or server did, or it was killed.
	IsCutOff(err error) bool
}

// Endpoint is the way to a server.
type Endpoint struct {
	Address netip.AddrPort
	// Dial connects over TCP, through the run's network.
	Dial func(context.Context, netip.AddrPort) (net.Conn, error)
}

// Account is who logs in, and to which of a server's databases.
type Account struct{ User, Password, Database string }

// Server is an endpoint and an account there.
type Server struct {
	Endpoint
	User, Password string
	// Database is empty for the server's default.
	Database string
	// TLS, if set, must be used. Otherwise TLS is used, unverified, where the server offers it.
	TLS *tls.Config
}

// As returns the server with another account.
func (s Server) As(account Account) Server {
	s.User, s.Password, s.Database = account.User, account.Password, account.Database
	return s
}

// Table is where one traffic step writes. A database names it, and any user of its own, after the ID.
type Table struct {
	ID int
	// Database is empty for the driver's own choice.
	Database string
	// Password is for a user that Prepare makes.
	Password string
	// Proxied says that a client cannot tell from its address which server it talks to.
	Proxied bool
}

// Instance tells a running server from every other. It is empty where the protocol does not say.
type Instance string

// Client is an application's connection. It is for one goroutine.
type Client interface {
	// Write adds a row, and returns no error once the server has acknowledged the commit.
	// It makes one attempt, and waits for as long as ctx lets it. If the table is
	// proxied, it says who acknowledged.
	Write(ctx context.Context, row int64) (Instance, error)
	// Newest reads the highest row.
	Newest(ctx context.Context) (Reading, error)
	// Survives reports whether the connection is of use after an error of Write.
	Survives(err error) bool
	Close() error
}

// Reading is what a server said when asked for its highest row.
type Reading struct {
	// Row is 0 if there is none.
	Row      int64
	ReadOnly bool
	Instance Instance
}

// Admin is an administrator's connection. Only Prepare changes the server.
type Admin interface {
	// ReadOnly reports whether the server refuses the writes of clients.
	ReadOnly(ctx context.Context) (bool, error)
	Identify(ctx context.Context) (Identity, error)
	// Prepare makes the table on a primary, unless it exists, in a way that replicates.
	Prepare(ctx context.Context, table Table) (Prepared, error)
	// Rows returns all rows in order. A server without the table has none.
	Rows(ctx context.Context, table Table) ([]int64, error)
	// Committing returns the rows whose writes have arrived and are yet to be answered.
	Committing(ctx context.Context, table Table) ([]int64, error)
	Progress(ctx context.Context) (Progress, error)
	Close() error
}

// Identity is how the server at the far end of a connection sees itself and that connection.
type Identity struct {
	Instance Instance
	// ClientPort is where the connection comes from, which a proxy changes. It is 0 if the server does not say.
	ClientPort uint16
}

// Prepared says how clients are to log in.
type Prepared struct {
	// User has the table's password. It is empty if the clients share the administrator's account.
	User string
	// Note says why they share it, if that weakens the test.
	Note string
}

// Session is a connection on which to run a scenario's own statements.
type Session interface {
	// Query runs one statement or several, and returns the rows of the last that has columns.
	Query(ctx context.Context, statements string) ([]map[string]any, error)
	// ID is the server's number for the session.
	ID(ctx context.Context) (int64, error)
	// IsRunning reports whether the session with that ID is in a statement. It asks
	// on another connection, so it may be called during Query and Close.
	IsRunning(ctx context.Context, id int64) (bool, error)
	// Close has nothing to report: the server may be gone by design.
	Close()
}
