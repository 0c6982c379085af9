package postgres

import (
	"context"
	"fmt"

	"github.com/seatrial/seatrial/internal/database"
)

const (
	// instance is exact to the microsecond, and needs no privilege.
	instance = "extract(epoch FROM pg_postmaster_start_time())"
	// readOnly holds on a standby, and where default_transaction_read_only is set.
	readOnly = "current_setting('transaction_read_only')::boolean"
)

func tableName(t database.Table) string { return fmt.Sprintf("seatrial_traffic_%d", t.ID) }

// insertPrefix is what comes before the row in a write.
func insertPrefix(t database.Table) string { return "INSERT INTO " + tableName(t) + " VALUES (" }

type client struct {
	connection
	table database.Table
}

// Connect implements [database.Driver].
func (Database) Connect(ctx context.Context, server database.Server, table database.Table) (database.Client, error) {
	conn, err := connect(ctx, server)
	if err != nil {
		return nil, err
	}
	return client{conn, table}, nil
}

func (c client) Write(ctx context.Context, row int64) (by database.Instance, err error) {
	err = c.scan(ctx, fmt.Sprintf("%s%d) RETURNING %s", insertPrefix(c.table), row, instance), &by)
	return by, err
}

func (c client) Newest(ctx context.Context) (r database.Reading, err error) {
	err = c.scan(ctx, "SELECT max(id), "+readOnly+", "+instance+" FROM "+tableName(c.table), &r.Row, &r.ReadOnly, &r.Instance)
	return r, err
}

func (c client) Survives(err error) bool { return Database{}.IsRefusal(err) && !c.conn.IsClosed() }
