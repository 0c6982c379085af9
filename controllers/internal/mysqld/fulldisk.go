package mysqld

import (
	"context"
	"slices"
)

// A thread that finds no room for the binary log or the relay log sleeps for a
// minute before it tries again. If it is killed, it gives up without trying.

// waitingForRoom is the state of such a receiver.
const waitingForRoom = "Waiting for disk space"

// Overflowed reports whether the receiver has stopped because it could not write the relay log.
func (c Channel) Overflowed() bool {
	return c.Receiver == Stopped && c.ReceiverError == errRelayLogWrite
}

// commitsWithoutRoom lists the clients' threads that sleep so. Their state is that
// of any commit, and only the error log tells them apart.
func (s *Session) commitsWithoutRoom(ctx context.Context) ([]int, error) {
	slow := func(t thread) bool {
		return t.user != systemUser && t.state == "waiting for handler commit" && t.seconds > 1
	}
	if suspects, err := s.threads(ctx, slow); err != nil || len(suspects) == 0 {
		return nil, err
	}
	complaints, err := s.rows(ctx, `SELECT THREAD_ID AS id, TIMESTAMPDIFF(SECOND, LOGGED, NOW(6)) AS age
		FROM performance_schema.error_log WHERE ERROR_CODE = 'MY-000035'`)
	if err != nil {
		return nil, err
	}
	ages := map[int]int{}
	for _, row := range complaints {
		ages[number(row["id"])] = number(row["age"])
	}
	return s.threads(ctx, func(t thread) bool {
		age, complained := ages[t.id]
		return slow(t) && complained && age <= t.seconds
	})
}

// Abort fails the commit that waits for room, upon which the server exits. It acknowledges nothing as it goes.
func (s *Session) Abort(ctx context.Context) error {
	threads, err := s.commitsWithoutRoom(ctx)
	if err != nil {
		return err
	}
	return s.kill(ctx, threads)
}

// InterruptReceiver ends a receiver that waits for room, and returns once it has gone.
// [Session.StopReceiver] would wait for it, and keep the server from answering meanwhile.
func (s *Session) InterruptReceiver(ctx context.Context) error {
	asleep, err := s.threads(ctx, func(t thread) bool { return t.user == systemUser && t.state == waitingForRoom })
	if err != nil {
		return err
	}
	if err := s.kill(ctx, asleep); err != nil {
		return err
	}
	for {
		left, err := s.threads(ctx, func(t thread) bool { return slices.Contains(asleep, t.id) })
		if err != nil || len(left) == 0 {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// CheckRoom fails unless the disk takes a megabyte. A receiver that starts on a full
// disk falls asleep with locks that keep the server from answering.
func (s *Session) CheckRoom(ctx context.Context) error {
	// A session's temporary tables give their room back only when it ends.
	probe, err := s.second(ctx)
	if err != nil {
		return err
	}
	defer probe.conn.Close()
	if err := probe.exec(ctx, "SET sql_log_bin = 0; CREATE TEMPORARY TABLE mysql.room (id INT PRIMARY KEY, filling MEDIUMBLOB) ENGINE = InnoDB"); err != nil {
		return err
	}
	return probe.exec(ctx, "INSERT INTO mysql.room VALUES (0, REPEAT('x', 1 << 20))")
}
