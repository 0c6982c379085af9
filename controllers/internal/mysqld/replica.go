package mysqld

import (
	"context"
	"math"
	"net"
	"strconv"
	"strings"
	"time"
)

// StopReceiver stops the server from receiving, and so from acknowledging.
func (s *Session) StopReceiver(ctx context.Context) error {
	return s.exec(ctx, "STOP REPLICA IO_THREAD")
}

// StartReceiver starts a stopped receiver.
func (s *Session) StartReceiver(ctx context.Context, acknowledge bool, silence time.Duration) error {
	if err := s.exec(ctx, "SET GLOBAL rpl_semi_sync_replica_enabled = ?, GLOBAL replica_net_timeout = ?",
		acknowledge, int(math.Ceil(silence.Seconds()))); err != nil {
		return err
	}
	return s.exec(ctx, "START REPLICA IO_THREAD")
}

// StartApplier has the server apply its relay log.
func (s *Session) StartApplier(ctx context.Context) error {
	return s.exec(ctx, "START REPLICA SQL_THREAD")
}

// Repoint gives a stopped receiver a new source, which is to send a heartbeat
// four times within silence. It may discard the relay log.
func (s *Session) Repoint(ctx context.Context, source Source, silence time.Duration) error {
	channel, err := s.channel(ctx, "")
	if err != nil {
		return err
	}
	// The count of retries is the largest there is: 0 has not always meant "no limit".
	statement := `CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = ?, SOURCE_USER = ?, SOURCE_PASSWORD = ?,
		SOURCE_SSL = ?, SOURCE_SSL_CA = ?, GET_SOURCE_PUBLIC_KEY = 1,
		SOURCE_HEARTBEAT_PERIOD = ?, SOURCE_CONNECT_RETRY = 1, SOURCE_RETRY_COUNT = 4294967295`
	if !channel.AutoPosition {
		if err := s.stopApplier(ctx); err != nil {
			return err
		}
		statement += ", SOURCE_AUTO_POSITION = 1"
	}
	return s.exec(ctx, statement, source.Host, Port, string(Replication), s.passwords[Replication],
		source.Encrypted, source.AuthorityFile, silence.Seconds()/4)
}

// Detach forgets the source of a stopped receiver, and discards the relay log. It first
// evicts the clients, who came for a replica, and whose locks could refuse it.
func (s *Session) Detach(ctx context.Context) error {
	if err := s.Evict(ctx); err != nil {
		return err
	}
	if err := s.stopApplier(ctx); err != nil {
		return err
	}
	return s.exec(ctx, "RESET REPLICA ALL")
}

// stopApplier rolls back a transaction that was received only in part. STOP
// REPLICA alone would wait a minute for the rest of it.
func (s *Session) stopApplier(ctx context.Context) error {
	threads, err := s.threads(ctx, func(t thread) bool { return t.user == systemUser })
	if err != nil {
		return err
	}
	if err := s.kill(ctx, threads); err != nil {
		return err
	}
	return s.exec(ctx, "STOP REPLICA")
}

// Clone replaces the server's data with the donor's, and takes as long as that
// takes. The server then exits, to be restarted. If the clone fails, the server
// is left with no executed transactions, so that it is not mistaken for whole.
func (s *Session) Clone(ctx context.Context, donor Source) error {
	if err := s.Detach(ctx); err != nil {
		return err
	}
	var version string
	if err := s.scan(ctx, "SELECT @@version", &version); err != nil {
		return err
	}
	reset := "RESET BINARY LOGS AND GTIDS"
	if strings.HasPrefix(version, "8.0.") {
		reset = "RESET MASTER"
	}
	if err := s.exec(ctx, reset); err != nil {
		return err
	}
	// A clone drops the old tables as statements would. read_only stays on, and the restart restores the rest.
	if err := s.exec(ctx, "SET GLOBAL super_read_only = OFF, SESSION lock_wait_timeout = 60"); err != nil {
		return err
	}
	err := s.cloneFrom(ctx, donor, "")
	if err != nil && !hasNumber(err, errNoSupervisor) {
		return err
	}
	// Until it has gone the server still shows its old state, and would be cloned again.
	for s.exec(ctx, "DO SLEEP(1)") == nil {
		continue
	}
	return nil
}

// cloneFrom copies the donor's data into a directory, or with none over the server's own.
func (s *Session) cloneFrom(ctx context.Context, donor Source, directory string) error {
	if err := s.exec(ctx, "SET GLOBAL clone_valid_donor_list = ?, GLOBAL clone_ssl_ca = NULLIF(?, '')",
		net.JoinHostPort(donor.Host, strconv.Itoa(Port)), donor.AuthorityFile); err != nil {
		return err
	}
	statement, args := "CLONE INSTANCE FROM ?@?:? IDENTIFIED BY ?", []any{string(Replication), donor.Host, Port, s.passwords[Replication]}
	if directory != "" {
		statement, args = statement+" DATA DIRECTORY = ?", append(args, directory)
	}
	if donor.Encrypted {
		statement += " REQUIRE SSL"
	}
	return s.exec(ctx, statement, args...)
}

// Littered reports whether a clone has failed on the files of an earlier one. MySQL does
// not sync its list of those, so after a power cut it never removes them.
func Littered(err error) bool { return hasNumber(err, errFileExists) }
