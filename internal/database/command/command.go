// Package command makes a database client of any program that answers two requests
// on its standard streams, a line for a line:
//
//	write ROW    ok ROW | refused ROW [WHY] | unknown ROW [WHY]
//	read FROM    rows [ROW ...] | error [WHY]
//
// One process stands for one connection.
package command

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/host/proc"
)

// Driver implements [database.Driver].
type Driver struct {
	// Start runs the program for a server, with the streams and the further variables that spec has.
	// release is called once the process has ended.
	Start func(spec proc.Spec) (process *proc.Process, release func(), err error)
	// Table is the ID of the traffic step.
	Table int
	// Patience is how long the program has for an answer, after which it is killed.
	Patience time.Duration
	// Fail is told of an answer that the protocol does not have, after which no other can be trusted.
	Fail func(error)
	// Note is told when the program has died or hung.
	Note func(string)
}

// refusal is a write that the program says can never take effect.
type refusal struct{ error }

// IsRefusal takes the program's word.
func (Driver) IsRefusal(err error) bool { return errors.As(err, &refusal{}) }

// IsLoginDenied is false: the protocol does not tell.
func (Driver) IsLoginDenied(error) bool { return false }

type client struct {
	*program
	// newest is the last that Newest gave.
	newest int64
}

// Connect implements [database.Driver].
func (d Driver) Connect(_ context.Context, server database.Server, _ database.Table) (database.Client, error) {
	p, err := d.start(server)
	if err != nil {
		return nil, err
	}
	return &client{program: p}, nil
}

func (c *client) Write(ctx context.Context, row int64) (database.Instance, error) {
	number := strconv.FormatInt(row, 10)
	answer, err := c.ask(ctx, "write "+number)
	if err != nil {
		return "", err
	}
	switch words := strings.Fields(answer); {
	case len(words) < 2 || words[1] != number:
	case words[0] == "ok" && len(words) == 2:
		return "", nil
	case words[0] == "refused":
		return "", refusal{reason(words[2:])}
	case words[0] == "unknown":
		return "", reason(words[2:])
	}
	return "", c.nonsense("write "+number, answer, fmt.Sprintf(`"ok %d", "refused %[1]d WHY" or "unknown %[1]d WHY"`, row))
}

// Newest asks for all rows only if the last that it saw has gone.
func (c *client) Newest(ctx context.Context) (database.Reading, error) {
	rows, err := c.read(ctx, c.newest)
	if err == nil && len(rows) == 0 && c.newest > 0 {
		rows, err = c.read(ctx, 0)
	}
	if c.newest = 0; len(rows) > 0 {
		c.newest = rows[len(rows)-1]
	}
	return database.Reading{Row: c.newest}, err
}

func (c *client) Survives(error) bool { return !c.closed }

// read gives rows in order.
func (p *program) read(ctx context.Context, from int64) ([]int64, error) {
	request := "read " + strconv.FormatInt(from, 10)
	answer, err := p.ask(ctx, request)
	if err != nil {
		return nil, err
	}
	const wanted = `"rows" and whole numbers, or "error WHY"`
	words := strings.Fields(answer)
	switch {
	case len(words) > 0 && words[0] == "error":
		return nil, reason(words[1:])
	case len(words) == 0 || words[0] != "rows":
		return nil, p.nonsense(request, answer, wanted)
	}
	rows := make([]int64, len(words)-1)
	for i, word := range words[1:] {
		if rows[i], err = strconv.ParseInt(word, 10, 64); err != nil {
			return nil, p.nonsense(request, answer, wanted)
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows), nil
}

func reason(words []string) error {
	if len(words) == 0 {
		return errors.New("the client gave no reason")
	}
	return errors.New(clip(strings.Join(words, " ")))
}

// admin is the same program. It knows nothing of members, so every server that answers is a primary.
type admin struct{ *program }

// Administer implements [database.Driver].
func (d Driver) Administer(_ context.Context, server database.Server) (database.Admin, error) {
	p, err := d.start(server)
	if err != nil {
		return nil, err
	}
	return admin{p}, nil
}

func (a admin) ReadOnly(ctx context.Context) (bool, error) {
	_, err := a.read(ctx, math.MaxInt32)
	return false, err
}

func (a admin) Rows(ctx context.Context, _ database.Table) ([]int64, error) { return a.read(ctx, 0) }

func (admin) Identify(context.Context) (database.Identity, error) { return database.Identity{}, nil }

func (admin) Prepare(context.Context, database.Table) (database.Prepared, error) {
	return database.Prepared{}, nil
}

func (admin) Committing(context.Context, database.Table) ([]int64, error) { return nil, nil }

func (admin) Progress(context.Context) (database.Progress, error) { return database.Progress{}, nil }
