package mysql

import (
	"context"
	"fmt"

	"github.com/seatrial/seatrial/internal/database"
)

const schema = "seatrial_traffic"

func tableName(t database.Table) string { return fmt.Sprintf("%s.rows_%d", schema, t.ID) }
func userName(t database.Table) string  { return fmt.Sprintf("%s_%d", schema, t.ID) }

// insertFormat both writes a statement and reads the row back out of one.
func insertFormat(t database.Table) string { return "INSERT INTO " + tableName(t) + " VALUES (%d)" }

type client struct {
	connection
	table database.Table
}

func (Database) Connect(ctx context.Context, to database.Endpoint, table database.Table) (database.Client, error) {
	config := configFor(database.Server{Endpoint: to, User: userName(table), Password: table.Password})
	config.Params = map[string]string{"autocommit": "1"}
	pool, err := newPool(config)
	if err != nil {
		return nil, err
	}
	taken, err := takeConnection(ctx, pool)
	if err != nil {
		return nil, err
	}
	return client{connection: taken, table: table}, nil
}

func (c client) Write(ctx context.Context, row int64) error {
	_, err := c.conn.ExecContext(ctx, fmt.Sprintf(insertFormat(c.table), row))
	return err
}

func (c client) Newest(ctx context.Context) (row int64, readOnly bool, err error) {
	err = c.conn.QueryRowContext(ctx, "SELECT COALESCE(MAX(id), 0), @@global.read_only FROM "+tableName(c.table)).Scan(&row, &readOnly)
	return row, readOnly, err
}

func (c client) Close() error { return c.close() }
