package mysql

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/database"
)

const (
	schema = "seatrial_traffic"
	// instance is a number, since only that fits in the answer to an INSERT.
	instance = "CRC32(@@global.server_uuid)"
)

func tableName(t database.Table) string {
	if t.Database != "" {
		return fmt.Sprintf("`%s`.%s_%d", strings.ReplaceAll(t.Database, "`", "``"), schema, t.ID)
	}
	return fmt.Sprintf("%s.rows_%d", schema, t.ID)
}

func userName(t database.Table) string { return fmt.Sprintf("%s_%d", schema, t.ID) }

// insertPrefix is what comes before the row in a write.
func insertPrefix(t database.Table) string { return "INSERT INTO " + tableName(t) + " VALUES (" }

type client struct {
	connection
	table database.Table
}

// Connect implements [database.Driver].
func (Database) Connect(ctx context.Context, server database.Server, table database.Table) (database.Client, error) {
	config := configFor(server)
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

func (c client) Write(ctx context.Context, row int64) (database.Instance, error) {
	if !c.table.Proxied {
		_, err := c.conn.ExecContext(ctx, fmt.Sprintf("%s%d)", insertPrefix(c.table), row))
		return "", err
	}
	// A proxy may send each statement to another server, so the write itself must say.
	result, err := c.conn.ExecContext(ctx, fmt.Sprintf("%s%d + 0 * LAST_INSERT_ID(%s))", insertPrefix(c.table), row, instance))
	if err != nil {
		return "", err
	}
	id, _ := result.LastInsertId() // The driver's never fails.
	return database.Instance(strconv.FormatInt(id, 10)), nil
}

func (c client) Newest(ctx context.Context) (r database.Reading, err error) {
	err = c.conn.QueryRowContext(ctx, "SELECT COALESCE(MAX(id), 0), @@global.read_only, CAST("+instance+" AS CHAR) FROM "+tableName(c.table)).Scan(&r.Row, &r.ReadOnly, &r.Instance)
	return r, err
}

func (c client) Survives(err error) bool { return Database{}.IsRefusal(err) }

func (c client) Close() error { return c.close() }
