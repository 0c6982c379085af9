package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/database"
)

type admin struct{ db *sql.DB }

func (Database) Administer(ctx context.Context, server database.Server) (database.Admin, error) {
	db, err := Open(ctx, server)
	if err != nil {
		return nil, err
	}
	return admin{db}, nil
}

func (a admin) Close() error { return a.db.Close() }

func (a admin) ReadOnly(ctx context.Context) (readOnly bool, err error) {
	err = a.db.QueryRowContext(ctx, "SELECT @@global.read_only").Scan(&readOnly)
	return readOnly, err
}

func (a admin) Identify(ctx context.Context) (database.Identity, error) {
	var identity database.Identity
	conn, err := a.db.Conn(ctx)
	if err != nil {
		return identity, err
	}
	defer conn.Close()
	var id int64
	if err := conn.QueryRowContext(ctx, "SELECT CAST("+instance+" AS CHAR), CONNECTION_ID()").Scan(&identity.Instance, &id); err != nil {
		return identity, err
	}
	list, err := processes(ctx, conn)
	for _, p := range list {
		host := p.host.String
		if port, err := strconv.ParseUint(host[strings.LastIndex(host, ":")+1:], 10, 16); err == nil && p.id == id {
			identity.ClientPort = uint16(port)
		}
	}
	return identity, err
}

// Prepare gives the clients a user of their own, since read_only does not bind an administrator.
func (a admin) Prepare(ctx context.Context, t database.Table) (database.Prepared, error) {
	if t.Database == "" {
		if err := a.execute(ctx, "CREATE DATABASE IF NOT EXISTS "+schema); isServerError(err, databaseDenied) {
			return database.Prepared{}, fmt.Errorf("%w (the `database` of `login` names one that the account may use)", err)
		} else if err != nil {
			return database.Prepared{}, err
		}
	}
	if err := a.execute(ctx, "CREATE TABLE IF NOT EXISTS "+tableName(t)+" (id BIGINT PRIMARY KEY) ENGINE = InnoDB"); err != nil {
		return database.Prepared{}, err
	}
	err := a.execute(ctx,
		fmt.Sprintf("CREATE USER IF NOT EXISTS %s IDENTIFIED BY '%s'", userName(t), t.Password),
		fmt.Sprintf("GRANT SELECT, INSERT ON %s TO %s", tableName(t), userName(t)))
	if isServerError(err, privilegeDenied, databaseDenied, tableDenied, accessDenied, grantDenied) {
		return database.Prepared{Note: "it may not make them a user"}, nil
	}
	return database.Prepared{User: userName(t)}, err
}

func (a admin) execute(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := a.db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (a admin) Rows(ctx context.Context, t database.Table) ([]int64, error) {
	rows, err := column[int64](ctx, a.db, "SELECT id FROM "+tableName(t)+" ORDER BY id")
	if isServerError(err, noSuchDatabase, noSuchTable) {
		return nil, nil
	}
	return rows, err
}

func (a admin) Committing(ctx context.Context, t database.Table) ([]int64, error) {
	list, err := processes(ctx, a.db)
	var rows []int64
	for _, p := range list {
		var row int64
		values, isInsert := strings.CutPrefix(p.statement.String, insertPrefix(t))
		if _, err := fmt.Sscanf(values, "%d", &row); isInsert && err == nil {
			rows = append(rows, row)
		}
	}
	return rows, err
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
