// Package database is what the harness needs of a replicated database in order
// to write to it, and to find out later which writes it has kept.
//
// The data is a set of numbers, called rows: a table with one column, or a
// sorted set. Nothing here assumes SQL. Each database is a package below this
// one, and a row in package catalog.
package database

import (
	"context"
	"net"
	"net/netip"
)

// Database is one kind of server. It is safe for concurrent use.
type Database interface {
	// Name is in lower case, and is also what a Service calls its port.
	Name() string
	// Port is the one on which the server usually listens.
	Port() uint16
	// Administer connects with an account that may do anything.
	Administer(ctx context.Context, server Server) (Admin, error)
	// Connect opens one connection as the table's own user, who cannot write to a
	// read-only server. A connection that breaks is not made again.
	Connect(ctx context.Context, to Endpoint, table Table) (Client, error)
	// IsRefusal reports whether an error of Client.Write proves that the write did
	// not take effect and never will. In doubt it is false.
	IsRefusal(err error) bool
}

// Endpoint is the way to a server.
type Endpoint struct {
	Address netip.AddrPort
	// Dial connects over TCP, through the run's network.
	Dial func(context.Context, netip.AddrPort) (net.Conn, error)
}

// Server is an endpoint and an account there.
type Server struct {
	Endpoint
	User, Password string
}

// Table is where one traffic step writes. A database names it, and its user, after the ID.
type Table struct {
	ID       int
	Password string
}

// Client is an application's connection. It is for one goroutine.
type Client interface {
	// Write adds a row, and returns nil once the server has acknowledged the commit.
	// It makes one attempt, and waits for as long as ctx lets it.
	Write(ctx context.Context, row int64) error
	// Newest returns the highest row, or 0, and whether the server is read-only.
	Newest(ctx context.Context) (row int64, readOnly bool, err error)
	Close() error
}

// Admin is an administrator's connection. Only Prepare changes the server.
type Admin interface {
	// ReadOnly reports whether the server refuses the writes of clients.
	ReadOnly(ctx context.Context) (bool, error)
	// Prepare makes the table and its user on a primary, unless they exist, in a way that replicates.
	Prepare(ctx context.Context, table Table) error
	// Rows returns all rows in order. A server without the table has none.
	Rows(ctx context.Context, table Table) ([]int64, error)
	// Committing returns the rows whose writes have arrived and are yet to be answered.
	Committing(ctx context.Context, table Table) ([]int64, error)
	Progress(ctx context.Context) (Progress, error)
	Close() error
}
