package postgres

import (
	"context"
	"fmt"
	"strconv"

	"github.com/seatrial/seatrial/internal/database"
)

type admin struct{ connection }

// Administer implements [database.Driver].
func (Database) Administer(ctx context.Context, server database.Server) (database.Admin, error) {
	conn, err := connect(ctx, server)
	if err != nil {
		return nil, err
	}
	return admin{conn}, nil
}

func (a admin) ReadOnly(ctx context.Context) (is bool, err error) {
	err = a.scan(ctx, "SELECT "+readOnly, &is)
	return is, err
}

func (a admin) Identify(ctx context.Context) (identity database.Identity, err error) {
	// A connection with no port came over a Unix socket, so from a proxy. No client has port 1.
	err = a.scan(ctx, "SELECT "+instance+", coalesce(inet_client_port(), 1)", &identity.Instance, &identity.ClientPort)
	return identity, err
}

// Prepare makes no user: a standby refuses even a superuser, and pg_hba.conf might admit no other.
func (a admin) Prepare(ctx context.Context, t database.Table) (database.Prepared, error) {
	_, err := a.rows(ctx, "CREATE TABLE IF NOT EXISTS "+tableName(t)+" (id bigint PRIMARY KEY)")
	return database.Prepared{}, err
}

func (a admin) Rows(ctx context.Context, t database.Table) ([]int64, error) {
	rows, err := a.numbers(ctx, "SELECT id FROM "+tableName(t)+" ORDER BY id")
	if isServerError(err, noSuchTable) {
		return nil, nil
	}
	return rows, err
}

// Committing needs no privilege, since the clients have the same account.
func (a admin) Committing(ctx context.Context, t database.Table) ([]int64, error) {
	return a.numbers(ctx, "SELECT substring(query FROM '[(]([0-9]+)[)]') FROM pg_stat_activity WHERE state = 'active' AND starts_with(query, '"+insertPrefix(t)+"')")
}

func (a admin) numbers(ctx context.Context, query string) ([]int64, error) {
	rows, err := a.rows(ctx, query)
	if err != nil {
		return nil, err
	}
	numbers := make([]int64, len(rows))
	for i, row := range rows {
		if numbers[i], err = strconv.ParseInt(row[0], 10, 64); err != nil {
			return nil, err
		}
	}
	return numbers, nil
}

// Progress names a primary by its cluster and its timeline, so that the standby of
// a deposed one is not taken for its successor's.
func (a admin) Progress(ctx context.Context) (p database.Progress, err error) {
	var standby bool
	var cluster string
	if err := a.scan(ctx, "SELECT pg_is_in_recovery(), system_identifier FROM pg_control_system()", &standby, &cluster); isServerError(err, privilegeDenied) {
		return database.Progress{Lacks: "the right to call pg_control_system"}, nil
	} else if err != nil {
		return p, err
	}
	var timeline int64
	position := database.Position{Segment: "wal"}
	if !standby {
		// With synchronous_commit off, a row is visible before its record has been written.
		err = a.scan(ctx, "SELECT ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint, pg_current_wal_insert_lsn() - '0/0'", &timeline, &position.Offset)
		return database.Progress{ID: fmt.Sprint(cluster, "/", timeline), Logged: position}, err
	}
	var receiving bool
	var status string
	err = a.scan(ctx, "SELECT count(*) > 0, max(status), max(received_tli), pg_last_wal_replay_lsn() - '0/0' FROM pg_stat_wal_receiver", &receiving, &status, &timeline, &position.Offset)
	switch {
	case receiving && status == "":
		p.Lacks = "the role pg_read_all_stats"
	case status == "streaming":
		p.Sources = map[string]database.Position{fmt.Sprint(cluster, "/", timeline): position}
	}
	return p, err
}
