package postgres

import (
	"context"
	"math"
	"strconv"

	"github.com/seatrial/seatrial/internal/database"
)

// The OIDs of the types that are not given as text.
const (
	boolType    = 16
	int8Type    = 20
	int2Type    = 21
	int4Type    = 23
	oidType     = 26
	float4Type  = 700
	float8Type  = 701
	numericType = 1700
)

type session struct {
	connection connection
	server     database.Server
}

// OpenSession implements [database.Database].
func (Database) OpenSession(ctx context.Context, server database.Server) (database.Session, error) {
	conn, err := connect(ctx, server)
	if err != nil {
		return nil, err
	}
	return session{conn, server}, nil
}

func (s session) Close() { _ = s.connection.Close() }

func (s session) ID(ctx context.Context) (id int64, err error) {
	err = s.connection.scan(ctx, "SELECT pg_backend_pid()", &id)
	return id, err
}

func (s session) IsRunning(ctx context.Context, id int64) (running bool, err error) {
	other, err := connect(ctx, s.server)
	if err != nil {
		return false, err
	}
	defer other.Close()
	err = other.scan(ctx, "SELECT count(*) > 0 FROM pg_stat_activity WHERE state = 'active' AND pid = "+strconv.FormatInt(id, 10), &running)
	return running, err
}

func (s session) Query(ctx context.Context, statements string) ([]map[string]any, error) {
	results := s.connection.conn.Exec(ctx, statements)
	rows := []map[string]any{}
	for results.NextResult() {
		result := results.ResultReader()
		columns := result.FieldDescriptions()
		if len(columns) > 0 {
			rows = rows[:0]
		}
		for result.NextRow() {
			row := make(map[string]any, len(columns))
			for i, cell := range result.Values() {
				row[columns[i].Name] = cellValue(cell, columns[i].DataTypeOID)
			}
			rows = append(rows, row)
		}
		if _, err := result.Close(); err != nil {
			break // The whole has the same error.
		}
	}
	return rows, results.Close()
}

// cellValue gives numbers as numbers, booleans as booleans, NULL as null and the rest as text.
func cellValue(cell []byte, oid uint32) any {
	if cell == nil {
		return nil
	}
	text := string(cell)
	switch oid {
	case boolType:
		return text == "t"
	case int2Type, int4Type, int8Type, oidType:
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return number
		}
	case float4Type, float8Type, numericType:
		if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			return number
		}
	}
	return text
}
