package mysqld

import (
	"context"
	"slices"
)

// lockHolders finds the sessions that have or want a lock on anything for which an applier
// waits. Whoever has locked a row or keeps a table open also has a lock on the table's definition.
const lockHolders = `SELECT holder.PROCESSLIST_ID AS id
	FROM performance_schema.threads applier
	JOIN performance_schema.metadata_locks wanted ON wanted.OWNER_THREAD_ID = applier.THREAD_ID
	JOIN performance_schema.metadata_locks held ON held.OBJECT_TYPE = wanted.OBJECT_TYPE
		AND held.OBJECT_SCHEMA <=> wanted.OBJECT_SCHEMA AND held.OBJECT_NAME <=> wanted.OBJECT_NAME
	JOIN performance_schema.threads holder ON holder.THREAD_ID = held.OWNER_THREAD_ID
	WHERE applier.NAME LIKE 'thread/sql/replica%' AND (
		applier.PROCESSLIST_STATE LIKE 'Waiting for %lock' OR applier.PROCESSLIST_STATE = 'Waiting for table flush'
		OR EXISTS (SELECT 1 FROM performance_schema.data_lock_waits WHERE REQUESTING_THREAD_ID = applier.THREAD_ID))`

// Unblock ends the sessions of the clients whose locks hold up the applier.
func (s *Session) Unblock(ctx context.Context) error {
	holders, err := s.rows(ctx, lockHolders)
	if err != nil || len(holders) == 0 {
		return err
	}
	clients, err := s.threads(ctx, func(t thread) bool {
		return t.isClient() && slices.ContainsFunc(holders, func(row map[string]string) bool { return number(row["id"]) == t.id })
	})
	if err != nil {
		return err
	}
	return s.kill(ctx, clients)
}
