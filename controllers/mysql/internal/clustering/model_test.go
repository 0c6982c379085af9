package clustering

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/controllers/internal/gtid"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// A model is a cluster's servers, reduced to what decides whether a write
// survives. Nothing in it moves until it is told to.
type model struct {
	servers []*server
	// cut[a][b] silences what a sends to b.
	cut [maxMembers][maxMembers]bool
	// acknowledged holds the writes whose clients heard success.
	acknowledged gtid.Set
	volumes      int
}

// A server is a member of a model, and the operator's session with it.
type server struct {
	model   *model
	ordinal int
	uuid    string
	up      bool

	writable, offline bool
	quorum            int
	// binlog has the executed transactions, and then those in waiting.
	binlog  []transaction
	waiting []*commit

	source                            string
	relay                             []transaction
	receiving, acknowledges, applying bool

	// locked is set while a client's lock holds up the applier.
	locked bool

	// While the disk is full nothing is stored, and whoever has tried sleeps until it is killed.
	full, commitSleeps, receiverSleeps bool
	// overflowed is set from the kill of a sleeping receiver until the next starts.
	overflowed bool
}

type transaction struct {
	uuid   string
	number int
}

type commit struct {
	transaction
	acknowledgers map[int]bool
	hasClient     bool
}

func setOf(transactions ...transaction) gtid.Set {
	var text []byte
	for _, t := range transactions {
		text = fmt.Appendf(text, "%s:%d,", t.uuid, t.number)
	}
	set, err := gtid.Parse(string(text))
	if err != nil {
		panic(err)
	}
	return set
}

func addressOf(ordinal int) string { return fmt.Sprintf("127.0.0.%d", 10+ordinal) }

func newModel(size int) *model {
	m := &model{}
	m.add(size)
	return m
}

func (m *model) add(members int) {
	for range members {
		s := &server{model: m, ordinal: len(m.servers)}
		s.wipe()
		s.up = true
		m.servers = append(m.servers, s)
	}
}

// flow delivers and applies all that can be.
func (m *model) flow() {
	for _, s := range m.servers {
		for s.receive() {
			continue
		}
		s.apply()
	}
}

// crash leaves the server as it will boot: recovery commits what was waiting.
func (s *server) crash() {
	*s = server{model: s.model, ordinal: s.ordinal, uuid: s.uuid, binlog: s.binlog, source: s.source, relay: s.relay, offline: true, full: s.full}
}

func (s *server) wipe() {
	s.model.volumes++
	s.uuid = fmt.Sprintf("%08d-0000-0000-0000-000000000000", s.model.volumes)
	s.binlog, s.source, s.relay = nil, "", nil
	s.crash()
}

// write is a privileged client's, whom offline mode does not stop.
func (s *server) write() {
	if !s.up || !s.writable {
		return
	}
	if s.commitSleeps = s.commitSleeps || s.full; s.commitSleeps {
		return
	}
	t := transaction{s.uuid, 1}
	for slices.Contains(s.binlog, t) {
		t.number++
	}
	s.binlog = append(s.binlog, t)
	s.waiting = append(s.waiting, &commit{t, map[int]bool{}, true})
	s.release()
}

// release ends the commits that have their quorum.
func (s *server) release() {
	for len(s.waiting) > 0 && len(s.waiting[0].acknowledgers) >= s.quorum {
		if s.waiting[0].hasClient {
			s.model.acknowledged = s.model.acknowledged.Union(setOf(s.waiting[0].transaction))
		}
		s.waiting = s.waiting[1:]
	}
}

// heard returns the source, if the server is connected to it.
func (s *server) heard() *server {
	for _, source := range s.model.servers {
		if s.up && s.receiving && addressOf(source.ordinal) == s.source && source.up && !s.model.cut[source.ordinal][s.ordinal] {
			return source
		}
	}
	return nil
}

func (s *server) holds(t transaction) bool {
	return slices.Contains(s.binlog, t) || slices.Contains(s.relay, t)
}

// receive takes in one transaction, if there is one, and acknowledges all that it holds.
func (s *server) receive() bool {
	source := s.heard()
	if source == nil {
		return false
	}
	next := slices.IndexFunc(source.binlog, func(t transaction) bool { return !s.holds(t) })
	if s.receiverSleeps = s.receiverSleeps || s.full && next >= 0; s.receiverSleeps {
		return false
	}
	if next >= 0 {
		s.relay = append(s.relay, source.binlog[next])
	}
	for _, c := range source.waiting {
		if s.acknowledges && s.holds(c.transaction) && !s.model.cut[s.ordinal][source.ordinal] {
			c.acknowledgers[s.ordinal] = true
		}
	}
	source.release()
	return next >= 0
}

// apply hangs while source-side semi-sync is on.
func (s *server) apply() {
	for _, t := range s.relay {
		if s.applying && !s.locked && s.quorum == 0 && !slices.Contains(s.binlog, t) {
			s.binlog = append(s.binlog, t)
		}
	}
}

func (s *server) status() *mysqld.Status {
	executed := len(s.binlog) - len(s.waiting)
	status := &mysqld.Status{
		ServerID: mysqld.ServerID(s.ordinal), UUID: s.uuid, Writable: s.writable, ReadOnly: !s.writable, Offline: s.offline,
		Executed: setOf(s.binlog[:executed]...), Committing: setOf(s.binlog[executed:]...),
		SemiSync: s.quorum > 0, Quorum: s.quorum, Waiting: len(s.waiting),
		NoRoom: s.commitSleeps,
		Channel: mysqld.Channel{
			NoRoom:     s.receiverSleeps,
			Configured: s.source != "", AutoPosition: s.source != "", Source: s.source, Applying: s.applying,
			Acknowledges: s.receiving && s.acknowledges, Received: setOf(s.relay...), Position: fmt.Sprint(len(s.relay)),
		},
	}
	if s.overflowed {
		status.Channel.ReceiverError = 13122
	}
	if s.heard() != nil {
		status.Channel.Receiver = mysqld.Connected
	} else if s.receiving {
		status.Channel.Receiver = mysqld.Connecting
	}
	for _, replica := range s.model.servers {
		if replica.heard() == s && replica.acknowledges {
			status.Acknowledgers++
		}
	}
	return status
}

var errRefused = errors.New("the server refuses")

// when makes a change if the server is up and allows it.
func (s *server) when(allowed bool, change func()) error {
	if !s.up || !allowed {
		return errRefused
	}
	change()
	return nil
}

func (s *server) Status(context.Context) (status *mysqld.Status, err error) {
	err = s.when(true, func() { status = s.status() })
	return status, err
}

func (s *server) EndRivals(context.Context, func(context.Context) error) error { return nil }

func (s *server) Close() {}

func (s *server) StopReceiver(context.Context) error {
	return s.when(!s.receiverSleeps, func() { s.receiving = false })
}

func (s *server) InterruptReceiver(context.Context) error {
	return s.when(true, func() {
		if s.receiverSleeps {
			s.receiving, s.receiverSleeps, s.overflowed = false, false, true
		}
	})
}

func (s *server) CheckRoom(context.Context) error { return s.when(!s.full, func() {}) }

func (s *server) Abort(context.Context) error {
	return s.when(true, func() {
		if s.commitSleeps {
			s.crash()
		}
	})
}

func (s *server) StartReceiver(_ context.Context, acknowledge bool, _ time.Duration) error {
	return s.when(s.source != "", func() { s.receiving, s.acknowledges, s.overflowed = true, acknowledge, false })
}

func (s *server) StartApplier(context.Context) error {
	return s.when(s.source != "", func() { s.applying = true })
}

// Repoint takes the worst view of MySQL, and always discards the relay log.
func (s *server) Repoint(_ context.Context, source mysqld.Source, _ time.Duration) error {
	return s.when(!s.receiving, func() { s.source, s.relay = source.Host, nil })
}

func (s *server) Detach(context.Context) error {
	return s.when(!s.receiving, func() { s.source, s.relay, s.applying, s.offline, s.locked = "", nil, false, true, false })
}

func (s *server) Unblock(context.Context) error { return s.when(true, func() { s.locked = false }) }

func (s *server) Clone(_ context.Context, from mysqld.Source) error {
	if err := s.when(!s.receiving, func() { s.binlog, s.source, s.relay, s.applying = nil, "", nil, false }); err != nil {
		return err
	}
	donor := s.model.servers[slices.IndexFunc(s.model.servers, func(d *server) bool { return addressOf(d.ordinal) == from.Host })]
	return donor.when(!s.model.cut[donor.ordinal][s.ordinal], func() {
		s.binlog = slices.Clone(donor.binlog[:len(donor.binlog)-len(donor.waiting)])
		s.crash()
		s.up = true
	})
}

func (s *server) AddPasswords(context.Context, mysqld.Passwords) (gtid.Set, error) {
	err := s.when(s.writable, s.write)
	return setOf(s.binlog...), err
}

func (s *server) DropOldPasswords(context.Context) error { return s.when(s.writable, s.write) }

func (s *server) RequireQuorum(_ context.Context, replicas int) error {
	return s.when(true, func() { s.quorum = replicas; s.release() })
}

func (s *server) MakeWritable(context.Context) error {
	return s.when(true, func() { s.writable = true })
}

func (s *server) MakeReadOnly(ctx context.Context) error {
	if len(s.waiting) > 0 {
		return errors.Join(s.Evict(ctx), errRefused)
	}
	return s.when(true, func() { s.writable = false })
}

func (s *server) Admit(context.Context) error { return s.when(true, func() { s.offline = false }) }

func (s *server) Evict(context.Context) error {
	return s.when(true, func() {
		s.offline, s.locked = true, false
		for _, c := range s.waiting {
			c.hasClient = false
		}
	})
}

func (s *server) Demote(ctx context.Context) error {
	return errors.Join(s.Evict(ctx), s.RequireQuorum(ctx, 0), s.MakeReadOnly(ctx))
}

func (s *server) Shutdown(ctx context.Context) error {
	return errors.Join(s.RequireQuorum(ctx, 0), s.when(true, s.crash))
}
