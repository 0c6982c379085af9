package mysqld

import (
	"context"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/controllers/internal/gtid"
)

// What follows is for the server that a backup or a restore has to itself, and which is no member.

// Clock returns the time by which the server stamps its commits.
func (s *Session) Clock(ctx context.Context) (time.Time, error) {
	var micro int64
	err := s.scan(ctx, "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))", &micro)
	return time.UnixMicro(micro).UTC(), err
}

// Snapshot copies the donor's data into a new directory, and leaves the server's own alone.
func (s *Session) Snapshot(ctx context.Context, donor Source, directory string) error {
	if err := s.exec(ctx, "SET lock_wait_timeout = 60"); err != nil {
		return err
	}
	return s.cloneFrom(ctx, donor, directory)
}

// Pretend has an empty server claim transactions, so that a source sends it only the others.
func (s *Session) Pretend(ctx context.Context, held gtid.Set) error {
	return s.exec(ctx, "SET GLOBAL gtid_purged = ?", held.String())
}

// ReplayLog is the base name of the relay log that [Session.Replay] applies, in the data directory.
const ReplayLog = "relay-" + replayChannel

const replayChannel = "replay"

// A Place is an offset in a file of a relay log.
type Place struct {
	File   string
	Offset int64
}

// Replay starts to apply ReplayLog from its first file, up to a place if one is given.
func (s *Session) Replay(ctx context.Context, first string, until *Place) error {
	if err := s.exec(ctx, "CHANGE REPLICATION SOURCE TO SOURCE_HOST = 'none', RELAY_LOG_FILE = ?, RELAY_LOG_POS = 4 FOR CHANNEL ?",
		"./"+first, replayChannel); err != nil {
		return err
	}
	if until == nil {
		return s.exec(ctx, "START REPLICA SQL_THREAD FOR CHANNEL ?", replayChannel)
	}
	return s.exec(ctx, "START REPLICA SQL_THREAD UNTIL RELAY_LOG_FILE = ?, RELAY_LOG_POS = ? FOR CHANNEL ?", until.File, until.Offset, replayChannel)
}

// ReplayStatus is [Session.Status], with the channel of that replay.
func (s *Session) ReplayStatus(ctx context.Context) (*Status, error) {
	channel, err := s.channel(ctx, replayChannel)
	if err != nil {
		return nil, err
	}
	status, err := s.Status(ctx)
	if err != nil {
		return nil, err
	}
	status.Channel = channel
	return status, nil
}

// EntryScript is an init-file that lets the Operator into a copy of another cluster's data.
func (p Passwords) EntryScript() string {
	return fmt.Sprintf("SET sql_log_bin = 0;\nALTER USER '%s'@'%%' IDENTIFIED BY '%s';\n", Operator, p[Operator])
}

// MakeMember leaves such a copy as a member's first start would: with the session's passwords, and read-only from every boot.
func (s *Session) MakeMember(ctx context.Context) error {
	if err := s.exec(ctx, "SET sql_log_bin = 0"); err != nil {
		return err
	}
	if err := s.alterAccounts(ctx, s.passwords, "IDENTIFIED BY ?"); err != nil {
		return err
	}
	if err := s.DropOldPasswords(ctx); err != nil {
		return err
	}
	return s.exec(ctx, "SET PERSIST super_read_only = ON")
}
