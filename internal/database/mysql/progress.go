package mysql

import (
	"context"
	"database/sql"
	"strconv"

	"github.com/seatrial/seatrial/internal/database"
)

// Progress uses only statements that MySQL 8.0, 8.4 and 9 all have.
func (a admin) Progress(ctx context.Context) (database.Progress, error) {
	p := database.Progress{Sources: map[string]database.Position{}}
	if err := a.db.QueryRowContext(ctx, "SELECT @@global.server_uuid, @@global.gtid_executed").Scan(&p.ID, &p.Executed); err != nil {
		return p, err
	}
	logs, err := show(ctx, a.db, "SHOW BINARY LOGS")
	if isServerError(err, privilegeDenied) {
		p.Lacks = "the privilege REPLICATION CLIENT"
		return p, nil
	}
	if err != nil && !isServerError(err, noBinaryLog) {
		return p, err
	}
	if len(logs) > 0 {
		p.Logged = logs[len(logs)-1].position("Log_name", "File_size")
	}
	channels, err := show(ctx, a.db, "SHOW REPLICA STATUS")
	for _, channel := range channels {
		if channel["Replica_IO_Running"] == "Yes" && channel["Replica_SQL_Running"] == "Yes" {
			p.Sources[channel["Source_UUID"]] = channel.position("Relay_Source_Log_File", "Exec_Source_Log_Pos")
		}
	}
	return p, err
}

// showRow is a row of a SHOW statement, whose columns differ between versions.
type showRow map[string]string

func (s showRow) position(file, offset string) database.Position {
	// An empty offset is that of a replica that has applied nothing.
	n, _ := strconv.ParseInt(s[offset], 10, 64)
	return database.Position{Segment: s[file], Offset: n}
}

func show(ctx context.Context, db *sql.DB, statement string) ([]showRow, error) {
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
	var rows []showRow
	for result.Next() {
		if err := result.Scan(targets...); err != nil {
			return nil, err
		}
		row := showRow{}
		for i, name := range names {
			row[name] = cells[i].String
		}
		rows = append(rows, row)
	}
	return rows, result.Err()
}
