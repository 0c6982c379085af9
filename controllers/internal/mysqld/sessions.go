package mysqld

import (
	"context"
	"time"
)

// systemUser stands in the process list for the replication threads.
const systemUser = "system user"

// EndRivals ends every other session of the Operator account and returns once
// they are gone: those of a deposed operator, and this one's own that timed out
// with a statement still on its way. leading is asked between listing them and
// ending them, so that a successor's session is never among them.
func (s *Session) EndRivals(ctx context.Context, leading func(context.Context) error) error {
	for {
		rivals, err := s.threads(ctx, func(t thread) bool { return t.user == string(Operator) })
		if err != nil || len(rivals) == 0 {
			return err
		}
		if err := leading(ctx); err != nil {
			return err
		}
		if err := s.kill(ctx, rivals); err != nil {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// Evict turns offline mode on and ends every client's session. A commit that
// waits for acknowledgement loses its client but goes on waiting.
func (s *Session) Evict(ctx context.Context) error {
	if err := s.exec(ctx, "SET GLOBAL offline_mode = ON"); err != nil {
		return err
	}
	clients, err := s.threads(ctx, thread.isClient)
	if err != nil {
		return err
	}
	return s.kill(ctx, clients)
}

// Admit turns offline mode off.
func (s *Session) Admit(ctx context.Context) error {
	return s.exec(ctx, "SET GLOBAL offline_mode = OFF")
}

// A thread is a row of the process list.
type thread struct {
	id          int
	user, state string
	// seconds is how long a client's statement has run.
	seconds int
}

func (t thread) isClient() bool {
	switch t.user {
	case string(Operator), string(Replication), string(Monitor), systemUser, "event_scheduler", "unauthenticated user":
		return false
	}
	return true
}

// threads lists the other threads that are wanted. information_schema has the
// same list, but builds it in a temporary table, for which a full disk has no room.
func (s *Session) threads(ctx context.Context, wanted func(thread) bool) ([]int, error) {
	tables, err := s.tables(ctx, "SELECT CONNECTION_ID() AS id", "SHOW PROCESSLIST")
	if err != nil {
		return nil, err
	}
	var ids []int
	for _, row := range tables[1] {
		t := thread{id: number(row["Id"]), user: row["User"], state: row["State"], seconds: number(row["Time"])}
		if row["Id"] != tables[0][0]["id"] && wanted(t) {
			ids = append(ids, t.id)
		}
	}
	return ids, nil
}

func (s *Session) kill(ctx context.Context, threads []int) error {
	for _, id := range threads {
		if err := s.exec(ctx, "KILL CONNECTION ?", id); err != nil && !hasNumber(err, errUnknownThread) {
			return err
		}
	}
	return nil
}

// pause separates two looks at the process list, which announces no changes.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(2 * time.Millisecond):
		return nil
	}
}
