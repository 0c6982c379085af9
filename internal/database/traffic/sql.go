package traffic

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/seatrial/seatrial/internal/history"
)

const database = "seatrial_traffic"

// MySQL's error numbers.
const (
	databaseDenied      = 1044
	noSuchDatabase      = 1049
	tableDenied         = 1142
	noSuchTable         = 1146
	lockWaitTimeout     = 1205
	deadlock            = 1213
	preventedByOption   = 1290
	noBinaryLog         = 1381
	readOnlyTransaction = 1792
	readOnlyMode        = 1836
)

func isServerError(err error, numbers ...uint16) bool {
	var answer *mysql.MySQLError
	return errors.As(err, &answer) && slices.Contains(numbers, answer.Number)
}

// isRefusal is true of the errors that come before a commit. After any other, such
// as "query execution was interrupted", the write may have taken effect.
func isRefusal(err error) bool {
	return isServerError(err, databaseDenied, noSuchDatabase, tableDenied, noSuchTable,
		lockWaitTimeout, deadlock, preventedByOption, readOnlyTransaction, readOnlyMode)
}

func outcomeOf(err error) history.Outcome {
	switch {
	case err == nil:
		return history.Acknowledged
	case isRefusal(err):
		return history.Refused
	}
	return history.Unknown
}

// table is where one traffic step writes, with the user that it writes as.
type table struct {
	id       int
	password string
}

func (t table) name() string { return fmt.Sprintf("%s.rows_%d", database, t.id) }
func (t table) user() string { return fmt.Sprintf("%s_%d", database, t.id) }

func (t table) login() *mysql.Config {
	config := mysql.NewConfig()
	config.Net, config.User, config.Passwd = "tcp", t.user(), t.password
	config.TLSConfig, config.Logger = "preferred", &mysql.NopLogger{}
	config.Params = map[string]string{"autocommit": "1"}
	return config
}

// create makes the table and its user, in transactions that replicate.
func (t table) create(ctx context.Context, root *sql.DB) error {
	for _, statement := range []string{
		"CREATE DATABASE IF NOT EXISTS " + database,
		"CREATE TABLE IF NOT EXISTS " + t.name() + " (id BIGINT PRIMARY KEY) ENGINE = InnoDB",
		fmt.Sprintf("CREATE USER IF NOT EXISTS %s IDENTIFIED BY '%s'", t.user(), t.password),
		fmt.Sprintf("GRANT SELECT, INSERT ON %s TO %s", t.name(), t.user()),
	} {
		if _, err := root.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (t table) insertion() string { return "INSERT INTO " + t.name() + " VALUES (%d)" }

func (t table) insert(ctx context.Context, conn *sql.Conn, row int64) error {
	_, err := conn.ExecContext(ctx, fmt.Sprintf(t.insertion(), row))
	return err
}

// newest returns the highest row, or 0.
func (t table) newest(ctx context.Context, conn *sql.Conn) (row int64, readOnly bool, err error) {
	err = conn.QueryRowContext(ctx, "SELECT COALESCE(MAX(id), 0), @@global.read_only FROM "+t.name()).Scan(&row, &readOnly)
	return row, readOnly, err
}

// rows returns all rows in order. A server without the table has none.
func (t table) rows(ctx context.Context, root *sql.DB) ([]int64, error) {
	rows, err := column[int64](ctx, root, "SELECT id FROM "+t.name()+" ORDER BY id")
	if isServerError(err, noSuchDatabase, noSuchTable) {
		return nil, nil
	}
	return rows, err
}

// committing returns the rows that the server is still inserting.
func (t table) committing(ctx context.Context, root *sql.DB) ([]int64, error) {
	statements, err := column[string](ctx, root, "SELECT info FROM information_schema.processlist WHERE info IS NOT NULL")
	var rows []int64
	for _, statement := range statements {
		var row int64
		if _, err := fmt.Sscanf(statement, t.insertion(), &row); err == nil {
			rows = append(rows, row)
		}
	}
	return rows, err
}

func requireWritable(ctx context.Context, root *sql.DB) error {
	var readOnly bool
	err := root.QueryRowContext(ctx, "SELECT @@global.read_only").Scan(&readOnly)
	if err == nil && readOnly {
		return errors.New("the server is read-only")
	}
	return err
}

// position is a place in a binary log. It is zero for a server that keeps none.
type position struct {
	file   string
	offset int64
}

func (p position) reaches(other position) bool {
	return other.file != "" && (p.file > other.file || p.file == other.file && p.offset >= other.offset)
}

// progress is how far a server has come.
type progress struct {
	uuid, gtids string
	logged      position
	// sources has, by the UUID of each server that it replicates from, how much it has applied.
	sources map[string]position
}

// progressOf uses only statements that MySQL 8.0, 8.4 and 9 all have.
func progressOf(ctx context.Context, root *sql.DB) (progress, error) {
	p := progress{sources: map[string]position{}}
	if err := root.QueryRowContext(ctx, "SELECT @@global.server_uuid, @@global.gtid_executed").Scan(&p.uuid, &p.gtids); err != nil {
		return p, err
	}
	logs, err := show(ctx, root, "SHOW BINARY LOGS")
	if err != nil && !isServerError(err, noBinaryLog) {
		return p, err
	}
	if len(logs) > 0 {
		p.logged = logs[len(logs)-1].position("Log_name", "File_size")
	}
	channels, err := show(ctx, root, "SHOW REPLICA STATUS")
	for _, channel := range channels {
		if channel["Replica_IO_Running"] == "Yes" && channel["Replica_SQL_Running"] == "Yes" {
			p.sources[channel["Source_UUID"]] = channel.position("Relay_Source_Log_File", "Exec_Source_Log_Pos")
		}
	}
	return p, err
}

// shown is a row of a SHOW statement, whose columns differ between versions.
type shown map[string]string

func (s shown) position(file, offset string) position {
	// An empty offset is that of a replica that has applied nothing.
	n, _ := strconv.ParseInt(s[offset], 10, 64)
	return position{file: s[file], offset: n}
}

func show(ctx context.Context, db *sql.DB, statement string) ([]shown, error) {
	result, err := db.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	names, err := result.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	var rows []shown
	for result.Next() {
		if err := result.Scan(targets...); err != nil {
			return nil, err
		}
		row := shown{}
		for i, name := range names {
			row[name] = cells[i].String
		}
		rows = append(rows, row)
	}
	return rows, result.Err()
}

func column[T any](ctx context.Context, db *sql.DB, query string) ([]T, error) {
	result, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	var values []T
	for result.Next() {
		var value T
		if err := result.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, result.Err()
}
