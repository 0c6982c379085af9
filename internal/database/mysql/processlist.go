package mysql

import (
	"context"
	"database/sql"
)

// A process is a session, as the server lists it.
type process struct {
	id                       int64
	host, command, statement sql.NullString
}

// A querier is a pool or one of its connections.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// processes lists the sessions that the account may see. information_schema has the
// same list, but builds it in a temporary table, for which a full disk has no room.
func processes(ctx context.Context, db querier) ([]process, error) {
	result, err := db.QueryContext(ctx, "SHOW FULL PROCESSLIST")
	if err != nil {
		return nil, err
	}
	defer result.Close()
	columns, err := result.Columns()
	if err != nil {
		return nil, err
	}
	var list []process
	var p process
	// MariaDB and Percona Server have more columns.
	wanted := map[string]any{"Id": &p.id, "Host": &p.host, "Command": &p.command, "Info": &p.statement}
	cells := make([]any, len(columns))
	for i, name := range columns {
		if cells[i] = wanted[name]; cells[i] == nil {
			cells[i] = new(sql.RawBytes)
		}
	}
	for result.Next() {
		if err := result.Scan(cells...); err != nil {
			return nil, err
		}
		list = append(list, p)
	}
	return list, result.Err()
}
