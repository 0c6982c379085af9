package mysql

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strconv"

	"github.com/seatrial/seatrial/internal/database"
)

type session struct{ connection }

// OpenSession connects. The caller closes the result.
func (Database) OpenSession(ctx context.Context, server database.Server) (database.Session, error) {
	pool, err := Open(ctx, server)
	if err != nil {
		return nil, err
	}
	taken, err := takeConnection(ctx, pool)
	if err != nil {
		return nil, err
	}
	return &session{taken}, nil
}

// Close has nothing to report: the server may be gone by design.
func (s *session) Close() { _ = s.close() }

// ID is the server's number for the session.
func (s *session) ID(ctx context.Context) (id int64, err error) {
	err = s.conn.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&id)
	return id, err
}

// IsRunning reports whether the session with that ID is in a statement. It asks
// on another connection, so it may be called during Query.
func (s *session) IsRunning(ctx context.Context, id int64) (bool, error) {
	list, err := processes(ctx, s.pool)
	return slices.ContainsFunc(list, func(p process) bool { return p.id == id && p.command.String == "Query" }), err
}

// Query runs one statement or several, and returns the rows of the last that has columns.
func (s *session) Query(ctx context.Context, statements string) ([]map[string]any, error) {
	result, err := s.conn.QueryContext(ctx, statements)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	rows := []map[string]any{}
	for more := true; more; more = result.NextResultSet() {
		columns, err := result.ColumnTypes()
		if err != nil {
			return nil, err
		}
		if len(columns) > 0 {
			rows = rows[:0]
		}
		for result.Next() {
			row, err := scanRow(result, columns)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
	return rows, result.Err()
}

func scanRow(result *sql.Rows, columns []*sql.ColumnType) (map[string]any, error) {
	cells := make([]any, len(columns))
	for i := range cells {
		cells[i] = &cells[i]
	}
	if err := result.Scan(slices.Clone(cells)...); err != nil {
		return nil, err
	}
	row := make(map[string]any, len(columns))
	for i, column := range columns {
		row[column.Name()] = cellValue(cells[i], column)
	}
	return row, nil
}

// cellValue gives numbers as numbers, NULL as null and the rest as text.
func cellValue(cell any, column *sql.ColumnType) any {
	switch cell := cell.(type) {
	case uint64:
		if cell <= math.MaxInt64 {
			return int64(cell)
		}
	case float32:
		return float64(cell)
	case []byte:
		if number, err := strconv.ParseFloat(string(cell), 64); err == nil && column.DatabaseTypeName() == "DECIMAL" {
			return number
		}
		return string(cell)
	}
	return cell
}
