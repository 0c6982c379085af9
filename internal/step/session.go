package step

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// session is an administrator's connection to a MySQL pod, past every fault in the network.
type session struct {
	db   *sql.DB
	conn *sql.Conn
}

// openMySQL connects to a pod's server as login says, or else as root. It may be called from any goroutine.
func (d *Databases) openMySQL(ctx context.Context, pod string, login *scenario.Login) (*sql.DB, error) {
	server, err := d.tenant.MySQL(pod)
	if err == nil && login != nil {
		server.User = login.User
		server.Password, err = d.password(login)
	}
	if err != nil {
		return nil, err
	}
	db, err := server.Open(ctx)
	if login == nil && isServerError(err, accessDenied, hostDenied) {
		err = fmt.Errorf("%w (`login` names another account)", err)
	}
	return db, err
}

// password is read for every connection, since an operator may change it.
func (d *Databases) password(login *scenario.Login) (string, error) {
	if login == nil {
		return "", nil
	}
	data, exists := d.tenant.Secret(login.Secret)
	if !exists {
		return "", fmt.Errorf("login: secret/%s does not exist", login.Secret)
	}
	password, ok := data[login.Key]
	if !ok {
		return "", invalidf("login: secret/%s has no key %q; it has %s", login.Secret, login.Key, strings.Join(slices.Sorted(maps.Keys(data)), ", "))
	}
	return string(password), nil
}

func (d *Databases) connect(ctx context.Context, pod *check.Object, login *scenario.Login) (*session, error) {
	db, err := d.openMySQL(ctx, d.parties.podName(pod.Key), login)
	switch {
	case errors.Is(err, node.ErrNotMySQL):
		return nil, invalidf("%w", err)
	case errors.As(err, new(*source.Error)):
		return nil, err
	case errors.Is(err, node.ErrNotRunning):
		return nil, notYet{err}
	case err != nil:
		return nil, notYet{fmt.Errorf("%s: %w", pod.Key, err)}
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, notYet{fmt.Errorf("%s: %w", pod.Key, errors.Join(err, db.Close()))}
	}
	return &session{db: db, conn: conn}, nil
}

// close has nothing to report: the server may be gone by design.
func (s *session) close() {
	_ = s.conn.Close()
	_ = s.db.Close()
}

// query runs one statement or several, and returns the rows of the last that has columns.
func (s *session) query(ctx context.Context, statements string) ([]map[string]any, error) {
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
