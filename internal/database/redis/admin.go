package redis

import (
	"context"
	"net/netip"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/database"
)

type admin struct{ connection }

// Administer implements [database.Driver].
func (Database) Administer(ctx context.Context, server database.Server) (database.Admin, error) {
	conn, err := connect(ctx, server, resp2)
	if err != nil {
		return nil, err
	}
	return admin{conn}, nil
}

func (a admin) Identify(ctx context.Context) (identity database.Identity, err error) {
	if identity.Instance, err = a.instance(ctx); err != nil {
		return identity, err
	}
	text, err := a.text(ctx, "CLIENT", "INFO")
	if address, err := netip.ParseAddrPort(clientField(text, "addr")); err == nil {
		identity.ClientPort = address.Port()
	}
	return identity, err
}

// clientField picks a value out of a line of CLIENT LIST.
func clientField(line, name string) string {
	for field := range strings.FieldsSeq(line) {
		if value, found := strings.CutPrefix(field, name+"="); found {
			return value
		}
	}
	return ""
}

// Prepare has nothing to make: the first write makes the set, and a user would not replicate.
func (a admin) Prepare(context.Context, database.Table) (database.Prepared, error) {
	return database.Prepared{}, nil
}

func (a admin) Rows(ctx context.Context, t database.Table) ([]int64, error) {
	return a.numbers(ctx, "ZRANGE", keyName(t), 0, -1)
}

// Committing has none to give: a primary shows a write before it passes that on.
func (a admin) Committing(context.Context, database.Table) ([]int64, error) { return nil, nil }

func (a admin) Progress(ctx context.Context) (p database.Progress, err error) {
	fields, err := a.info(ctx, "replication")
	position := func(field string) database.Position {
		offset, _ := strconv.ParseInt(fields[field], 10, 64)
		return database.Position{Segment: "stream", Offset: offset}
	}
	switch id := fields["master_replid"]; {
	case id == "":
		p.Lacks = "the command INFO"
	case fields["role"] == "master":
		p.ID, p.Logged = id, position("master_repl_offset")
	case fields["master_link_status"] == "up":
		p.Sources = map[string]database.Position{id: position("slave_repl_offset")}
	}
	return p, err
}
