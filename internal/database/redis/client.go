package redis

import (
	"context"

	"github.com/seatrial/seatrial/internal/database"
)

type client struct {
	connection
	key string
	// server is asked for once: no answer to a write names it, and a proxy of TCP never changes it.
	server database.Instance
}

// Connect implements [database.Driver].
func (Database) Connect(ctx context.Context, server database.Server, table database.Table) (database.Client, error) {
	conn, err := connect(ctx, server, resp2)
	if err != nil {
		return nil, err
	}
	c := client{connection: conn, key: keyName(table)}
	if table.Proxied {
		if c.server, err = conn.instance(ctx); err != nil {
			_ = conn.Close()
			return nil, err
		}
	}
	return c, nil
}

func (c client) Write(ctx context.Context, row int64) (database.Instance, error) {
	_, err := c.do(ctx, "ZADD", c.key, row, row)
	return c.server, err
}

// Newest asks for the role on both sides of the read, so that no row of a replica's is taken for a primary's.
func (c client) Newest(ctx context.Context) (database.Reading, error) {
	r := database.Reading{Instance: c.server}
	before, err := c.ReadOnly(ctx)
	if err != nil {
		return r, err
	}
	rows, err := c.numbers(ctx, "ZREVRANGE", c.key, 0, 0)
	if err != nil {
		return r, err
	}
	if len(rows) > 0 {
		r.Row = rows[0]
	}
	after, err := c.ReadOnly(ctx)
	r.ReadOnly = before || after
	return r, err
}

func (c client) Survives(err error) bool { return Database{}.IsRefusal(err) && !c.socket.closed.Load() }
