package mysqld

import (
	"context"
	"errors"
)

// RequireQuorum makes every commit wait, for ever if need be, until that many
// replicas have stored it. With 0, commits wait for nobody.
func (s *Session) RequireQuorum(ctx context.Context, replicas int) error {
	if replicas == 0 {
		return s.exec(ctx, "SET GLOBAL rpl_semi_sync_source_enabled = OFF")
	}
	return s.exec(ctx, `SET GLOBAL rpl_semi_sync_source_timeout = ?, GLOBAL rpl_semi_sync_source_wait_no_replica = ON,
		GLOBAL rpl_semi_sync_source_wait_point = 'AFTER_SYNC', GLOBAL rpl_semi_sync_source_wait_for_replica_count = ?,
		GLOBAL rpl_semi_sync_source_enabled = ON`, forever, replicas)
}

// MakeWritable lets every account write.
func (s *Session) MakeWritable(ctx context.Context) error {
	return s.exec(ctx, "SET GLOBAL read_only = OFF")
}

const setReadOnly = "SET GLOBAL super_read_only = ON"

// MakeReadOnly gives writes in progress a second to finish and then evicts the
// clients. It fails while a commit waits for acknowledgement.
func (s *Session) MakeReadOnly(ctx context.Context) error {
	if err := s.exec(ctx, setReadOnly); !hasNumber(err, errLockWaitTimeout) {
		return err
	}
	if err := s.Evict(ctx); err != nil {
		return err
	}
	return s.exec(ctx, setReadOnly)
}

// Demote leaves a former primary read-only, offline and without semi-sync.
//
// A commit that waits for acknowledgement blocks super_read_only, and only
// turning semi-sync off releases it; but from then on a commit would succeed
// with no replica behind it. So a second session first asks for super_read_only.
// New writes queue behind its request, and every earlier one loses its client
// before it is released.
func (s *Session) Demote(ctx context.Context) (err error) {
	barrier, err := s.second(ctx)
	if err != nil {
		return err
	}
	defer barrier.conn.Close()
	var id int
	if err := barrier.scan(ctx, "SELECT CONNECTION_ID()", &id); err != nil {
		return err
	}
	if err := barrier.exec(ctx, "SET lock_wait_timeout = 60"); err != nil {
		return err
	}
	// That this session still works shows that no successor has ended its
	// rivals here yet, and so that one will find the second session too.
	if err := s.Evict(ctx); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var barrierErr error
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		barrierErr = barrier.exec(ctx, setReadOnly)
	}()
	defer func() {
		if err != nil {
			cancel()
		}
		<-returned
		if err == nil {
			err = barrierErr
		}
	}()

	if err := s.awaitBarrier(ctx, id, returned); err != nil {
		return err
	}
	if err := s.Evict(ctx); err != nil {
		return err
	}
	return s.RequireQuorum(ctx, 0)
}

// awaitBarrier returns once the given thread waits for its lock, or has
// returned and left the server read-only.
func (s *Session) awaitBarrier(ctx context.Context, id int, returned <-chan struct{}) error {
	for {
		select {
		case <-returned:
			var inForce bool
			if err := s.scan(ctx, "SELECT @@super_read_only", &inForce); err != nil || inForce {
				return err
			}
			return errors.New(setReadOnly + " did not take effect")
		default:
		}
		waiting, err := s.threads(ctx, func(t thread) bool {
			return t.id == id && (t.state == "Waiting for global read lock" || t.state == "Waiting for commit lock")
		})
		if err != nil || len(waiting) > 0 {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// Shutdown stops the server. One that shuts down reports success for every
// commit that waits for acknowledgement, so it must have been demoted.
func (s *Session) Shutdown(ctx context.Context) error {
	return s.exec(ctx, "SHUTDOWN")
}
