package mysqld

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/seatrial/seatrial/controllers/internal/gtid"
)

// Status is what a server says of itself.
type Status struct {
	ServerID uint32
	// UUID is new whenever the data directory is.
	UUID string
	// Writable is the opposite of read_only, and ReadOnly is super_read_only.
	// With neither, only privileged accounts can write.
	Writable, ReadOnly bool
	// Offline is offline_mode, which admits only privileged accounts.
	Offline bool

	Executed gtid.Set
	// Committing transactions have an identifier and may have reached replicas,
	// but are not visible yet.
	Committing gtid.Set
	// Purged transactions are in no binary log, so no replica can get them from here.
	Purged gtid.Set

	// SemiSync is whether source-side semi-synchronous replication is on.
	SemiSync bool
	// Quorum is how many acknowledgements a commit needs; 0 if it could ever go without.
	Quorum int
	// Acknowledgers counts the connected replicas that acknowledge.
	Acknowledgers int
	// Waiting counts the commits that wait for them.
	Waiting int
	// NoRoom is whether a commit waits for room on the disk.
	NoRoom bool
	// AuthorityFile is where the server has the authority of its own certificate.
	AuthorityFile string

	Channel Channel
}

// Holds returns what the server has executed or will once its relay log is applied.
func (s *Status) Holds() gtid.Set { return s.Executed.Union(s.Channel.Received) }

// Applied reports whether all that the server has received is executed.
func (s *Status) Applied() bool { return s.Executed.Contains(s.Channel.Received) }

// Hears reports whether the server is connected to the source at an address.
func (s *Status) Hears(address string) bool {
	return s.Channel.Receiver == Connected && s.Channel.Source == address
}

// ReceiverState is the state of the thread that fills the relay log.
type ReceiverState int

// The states of a receiver.
const (
	Stopped ReceiverState = iota
	Connecting
	Connected
)

// Channel is a server's link to its source. The zero value is no link.
type Channel struct {
	Configured   bool
	Source       string
	AutoPosition bool
	// AuthorityFile is what has to vouch for the source, if anything.
	AuthorityFile string

	Receiver      ReceiverState
	ReceiverError int
	// NoRoom is whether the receiver waits for room on the disk.
	NoRoom bool
	// Acknowledges is whether the receiver tells its source what it has stored.
	Acknowledges bool
	// Received holds only whole transactions.
	Received gtid.Set
	// Position changes with each event received, within a transaction too.
	Position string

	Applying     bool
	ApplierError int
	// Applied is how far the applier has come in the relay log.
	Applied Place
	// Lag is nil when the server cannot tell.
	Lag *time.Duration
}

// Refused reports whether the receiver's last error was anything but the network's.
func (c Channel) Refused() bool {
	const firstNet, lastNet, firstClient, lastClient, authentication = 1158, 1161, 2000, 2999, 2061
	n := c.ReceiverError
	network := firstNet <= n && n <= lastNet || firstClient <= n && n <= lastClient && n != authentication
	return n != 0 && !network
}

// Denied reports whether the source has not taken the receiver's password.
func (c Channel) Denied() bool { return c.ReceiverError == errAccessDenied }

// Unreadable reports whether the applier has stopped at a damaged relay log.
func (c Channel) Unreadable() bool {
	switch c.ApplierError {
	case 1594, 1872, 13121, 13124:
		return !c.Applying
	}
	return false
}

// forever is a semi-synchronous timeout, in milliseconds, of some thirty years.
const forever = 1_000_000_000_000

const showReplica = "SHOW REPLICA STATUS"

// Status reads the server's state, in one round trip unless it is committing. A transaction
// moves from received or committing to executed, so those are read first and none is missed.
func (s *Session) Status(ctx context.Context) (*Status, error) {
	tables, err := s.tables(ctx, showReplica,
		`SELECT @@server_id AS id, @@server_uuid AS uuid, @@read_only AS read_only, @@super_read_only AS super_read_only,
			@@ssl_ca AS authority, @@offline_mode AS offline, @@GLOBAL.gtid_owned AS owned, @@rpl_semi_sync_source_enabled AS semi_sync,
			@@rpl_semi_sync_source_wait_for_replica_count AS quorum,
			@@rpl_semi_sync_source_wait_no_replica AND @@rpl_semi_sync_source_wait_point = 'AFTER_SYNC'
				AND @@rpl_semi_sync_source_timeout >= `+strconv.Itoa(forever)+` AS patient`,
		"SELECT @@GLOBAL.gtid_executed AS executed, @@GLOBAL.gtid_purged AS purged",
		"SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_%'")
	if err != nil {
		return nil, err
	}
	if len(tables[1]) != 1 || len(tables[2]) != 1 {
		return nil, errors.New("the server does not show its variables")
	}
	replication, settings, sets, counters := tables[0], tables[1][0], tables[2][0], tables[3]

	on := func(name string) bool { return settings[name] == "1" }
	st := Status{
		ServerID: uint32(number(settings["id"])), UUID: settings["uuid"],
		Writable: !on("read_only"), ReadOnly: on("super_read_only"), Offline: on("offline"), SemiSync: on("semi_sync"),
		AuthorityFile: settings["authority"],
	}
	var errs [4]error
	st.Channel, errs[0] = channelIn(replication, "")
	st.Committing, errs[1] = gtid.Parse(settings["owned"])
	st.Executed, errs[2] = gtid.Parse(sets["executed"])
	st.Purged, errs[3] = gtid.Parse(sets["purged"])
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for _, counter := range counters {
		switch value := counter["Value"]; counter["Variable_name"] {
		case "Rpl_semi_sync_source_status":
			if st.SemiSync && on("patient") && value == "ON" {
				st.Quorum = number(settings["quorum"])
			}
		case "Rpl_semi_sync_source_clients":
			st.Acknowledgers = number(value)
		case "Rpl_semi_sync_source_wait_sessions":
			st.Waiting = number(value)
		case "Rpl_semi_sync_replica_status":
			st.Channel.Acknowledges = value == "ON"
		}
	}
	if st.Writable && !st.Committing.Empty() {
		blocked, err := s.commitsWithoutRoom(ctx)
		if err != nil {
			return nil, err
		}
		st.NoRoom = len(blocked) > 0
	}
	return &st, nil
}

func (s *Session) channel(ctx context.Context, name string) (Channel, error) {
	rows, err := s.rows(ctx, showReplica)
	if err != nil {
		return Channel{}, err
	}
	return channelIn(rows, name)
}

// channelIn returns the channel of that name. The default one has none.
func channelIn(rows table, name string) (Channel, error) {
	for _, row := range rows {
		if row["Channel_Name"] == name {
			return parseChannel(row)
		}
	}
	return Channel{}, nil
}

func parseChannel(row map[string]string) (Channel, error) {
	received, err := gtid.Parse(row["Retrieved_Gtid_Set"])
	if err != nil {
		return Channel{}, err
	}
	c := Channel{
		Configured:    true,
		Source:        row["Source_Host"],
		AutoPosition:  row["Auto_Position"] == "1",
		Receiver:      Connecting,
		AuthorityFile: row["Source_SSL_CA_File"],
		ReceiverError: number(row["Last_IO_Errno"]),
		NoRoom:        row["Replica_IO_State"] == waitingForRoom,
		Received:      received,
		Position:      row["Source_Log_File"] + ":" + row["Read_Source_Log_Pos"],
		Applied:       Place{row["Relay_Log_File"], int64(number(row["Relay_Log_Pos"]))},
		Applying:      row["Replica_SQL_Running"] == "Yes",
		ApplierError:  number(row["Last_SQL_Errno"]),
	}
	switch row["Replica_IO_Running"] {
	case "Yes":
		c.Receiver = Connected
	case "No":
		c.Receiver = Stopped
	}
	if seconds := row["Seconds_Behind_Source"]; seconds != "" {
		c.Lag = new(time.Duration(number(seconds)) * time.Second)
	}
	return c, nil
}

// number reads a numeric column; NULL is 0.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
