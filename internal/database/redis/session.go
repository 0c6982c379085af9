package redis

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	driver "github.com/redis/go-redis/v9"

	"github.com/seatrial/seatrial/internal/database"
)

// busyLimit is how long a server may keep silent before it counts as busy with a command. It runs one at a time.
const busyLimit = 250 * time.Millisecond

type session struct {
	connection connection
	server     database.Server
}

// OpenSession implements [database.Database].
func (Database) OpenSession(ctx context.Context, server database.Server) (database.Session, error) {
	conn, err := connect(ctx, server, resp3)
	if err != nil {
		return nil, err
	}
	return session{conn, server}, nil
}

func (s session) Close() { _ = s.connection.Close() }

func (s session) ID(ctx context.Context) (int64, error) {
	reply, err := s.connection.do(ctx, "CLIENT", "ID")
	if err != nil {
		return 0, err
	}
	return reply.Int64()
}

func (s session) IsRunning(ctx context.Context, id int64) (bool, error) {
	asking, cancel := context.WithTimeout(ctx, busyLimit)
	defer cancel()
	var reply *driver.Cmd
	other, err := connect(asking, s.server, resp2)
	if err == nil {
		defer other.Close()
		reply, err = other.do(asking, "CLIENT", "LIST", "ID", id)
	}
	switch {
	case hasPrefix(err, "BUSY"), err != nil && asking.Err() != nil && ctx.Err() == nil:
		return true, nil
	case err != nil:
		return false, err
	}
	line, err := reply.Text()
	return strings.Contains(clientField(line, "flags"), "b"), err
}

// Query runs a command for each line, and gives the answer to the last.
func (s session) Query(ctx context.Context, statements string) ([]map[string]any, error) {
	var commands [][]any
	for line := range strings.Lines(statements) {
		words, err := split(line)
		if err != nil {
			return nil, err
		}
		if len(words) > 0 {
			commands = append(commands, words)
		}
	}
	rows := []map[string]any{}
	for _, words := range commands {
		reply, err := s.connection.do(ctx, words...)
		if err != nil && !errors.Is(err, driver.Nil) {
			return nil, err
		}
		rows = rowsOf(fmt.Sprint(words[0]), reply.Val())
	}
	return rows, nil
}

// rowsOf gives a row for each item of a list, and otherwise one row.
func rowsOf(command string, reply any) []map[string]any {
	if text, isText := reply.(string); isText && strings.EqualFold(command, "INFO") {
		row := map[string]any{}
		for name, value := range infoFields(text) {
			// A replication ID may be all digits.
			if number, err := strconv.ParseInt(value, 10, 64); err == nil && strconv.FormatInt(number, 10) == value {
				row[name] = number
			} else {
				row[name] = value
			}
		}
		return []map[string]any{row}
	}
	items, isList := reply.([]any)
	if !isList {
		items = []any{reply}
	}
	rows := make([]map[string]any, len(items))
	for i, item := range items {
		value := plain(item)
		if rows[i], _ = value.(map[string]any); rows[i] == nil {
			rows[i] = map[string]any{"value": value}
		}
	}
	return rows
}

// plain gives a reply in the types that CEL knows.
func plain(reply any) any {
	switch reply := reply.(type) {
	case nil, string, int64, float64, bool:
		return reply
	case []any:
		items := make([]any, len(reply))
		for i, item := range reply {
			items[i] = plain(item)
		}
		return items
	case map[any]any:
		fields := make(map[string]any, len(reply))
		for name, value := range reply {
			fields[fmt.Sprint(name)] = plain(value)
		}
		return fields
	}
	return fmt.Sprint(reply)
}

var errQuotes = errors.New("a quoted word must end on its line, before a space, and have valid escapes")

// split reads a line as redis-cli does: escapes count in double quotes, and not in single ones.
func split(line string) (words []any, err error) {
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimLeft(line, " \t") {
		var word string
		switch line[0] {
		case '"':
			quoted, err := strconv.QuotedPrefix(line)
			if err != nil {
				return nil, errQuotes
			}
			word, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it.
			line = line[len(quoted):]
		case '\'':
			var closed bool
			if word, line, closed = strings.Cut(line[1:], "'"); !closed {
				return nil, errQuotes
			}
		default:
			end := strings.IndexAny(line+" ", " \t")
			word, line = line[:end], line[end:]
		}
		if line != "" && line[0] != ' ' && line[0] != '\t' {
			return nil, errQuotes
		}
		words = append(words, word)
	}
	return words, nil
}
