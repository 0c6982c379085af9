package traffic

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sleep"
)

const (
	// pace is the time from one statement of a client to its next.
	pace = 10 * time.Millisecond
	// lastWords is how long Stop waits for the statements that are under way.
	lastWords = 500 * time.Millisecond
	// answerLimit is how long a server is given to answer root, which no link fault holds up.
	answerLimit = 5 * time.Second
	// maxWrites bounds the history, and what the servers are made to store.
	maxWrites = 1_000_000
)

// Options describe one traffic step.
type Options struct {
	// ID tells apart the traffic steps of one run. Each has a table and a user of its own.
	ID                 int
	Namespace, Service string
	// Clients is how many write at once. One more reads.
	Clients int
	// History is where the Service's Endpoints are read, and the operations recorded.
	History *history.Log
	// Dial connects a client to a pod's address.
	Dial func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	// Root connects to a party's server with every right, past every link fault.
	Root func(ctx context.Context, party history.Party) (*sql.DB, error)
	// Fail reports that the clients cannot go on. It must not block.
	Fail func(error)
}

// Traffic is the clients of one traffic step. It is safe for concurrent use.
type Traffic struct {
	options Options
	service *service
	table   table
	// rows numbers the writes.
	rows     atomic.Int64
	prepared atomic.Bool

	mu sync.Mutex
	// shift is nil while the clients are stopped.
	shift *shift
}

// shift is the clients from a Start to a Stop.
type shift struct {
	// working ends when no more statements are to begin; listening, when those under way are cut off.
	working, listening context.Context
	dismiss, cutOff    context.CancelFunc
	clients            sync.WaitGroup
}

// New returns clients that are stopped.
func New(options Options) *Traffic {
	return &Traffic{
		options: options,
		service: &service{history: options.History, endpoints: history.Key{Kind: "Endpoints", Namespace: options.Namespace, Name: options.Service}},
		// The prefix satisfies any policy that the server may have for passwords.
		table: table{id: options.ID, password: "Aa1-" + rand.Text()},
	}
}

// Start sets the clients to work until Stop, which the caller must call. If ctx
// ends first, they are cut off at once. It does nothing if they are running.
func (t *Traffic) Start(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.shift != nil {
		return
	}
	s := &shift{}
	s.listening, s.cutOff = context.WithCancel(ctx)
	s.working, s.dismiss = context.WithCancel(s.listening)
	t.shift = s
	t.options.History.Append(history.Entry{Traffic: &history.Traffic{ID: t.options.ID, Phase: history.Began}})
	s.clients.Go(func() {
		if !t.prepare(s) {
			return
		}
		for n := range t.options.Clients {
			writer := &client{traffic: t, shift: s, number: n}
			s.clients.Go(func() {
				// Spread over the pace, the writers time an outage more finely.
				if sleep.For(s.working, pace*time.Duration(n)/time.Duration(t.options.Clients)) == nil {
					writer.follow(writer.write, writer.refuse)
				}
			})
		}
		reader := &client{traffic: t, shift: s, number: t.options.Clients}
		reader.follow(reader.read, func(backend, time.Time, error) {})
	})
}

// Running reports whether the clients have been started and not stopped.
func (t *Traffic) Running() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shift != nil
}

// Stop returns once every statement has been recorded. It does nothing if the clients are stopped.
func (t *Traffic) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.shift
	if s == nil {
		return
	}
	t.shift = nil
	t.options.History.Append(history.Entry{Traffic: &history.Traffic{ID: t.options.ID, Phase: history.Ended}})
	s.dismiss()
	defer s.cutOff()
	defer time.AfterFunc(lastWords, s.cutOff).Stop()
	s.clients.Wait()
}

// AwaitWrites reports whether the servers behind the Service acknowledge n writes,
// begun after the call, before ctx ends.
func (t *Traffic) AwaitWrites(ctx context.Context, n int) bool {
	begun := t.rows.Load()
	for next := len(t.options.History.Entries()); ; {
		entries, grown := t.options.History.Since(next)
		next += len(entries)
		for _, entry := range entries {
			if o := entry.Operation; o != nil && o.Traffic == t.options.ID && !o.Read && o.Row > begun && o.Outcome == history.Acknowledged && o.Successor == "" {
				n--
			}
		}
		if n <= 0 {
			return true
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return false
		}
	}
}

// prepare makes the table and the user on the primary, once: a cluster that loses
// them has lost the rows too. Until then, writes count as refused.
func (t *Traffic) prepare(s *shift) bool {
	for !t.prepared.Load() {
		began := time.Now()
		err := t.onPrimary(s.working, func(ctx context.Context, _ history.Party, db *sql.DB) error { return t.table.create(ctx, db) })
		if err == nil {
			t.prepared.Store(true)
			break
		}
		// An attempt that Stop cut short says nothing about the server.
		if s.working.Err() != nil {
			return false
		}
		(&client{traffic: t, shift: s}).refuse(backend{}, began, err)
		if sleep.For(s.working, 5*pace) != nil {
			return false
		}
	}
	return true
}

var errNoEndpoints = errors.New("the Service has no ready pod")

// onPrimary calls use for the first writable server behind the Service.
func (t *Traffic) onPrimary(ctx context.Context, use func(ctx context.Context, party history.Party, db *sql.DB) error) error {
	err := errNoEndpoints
	for _, b := range t.service.backends() {
		err = t.asRoot(ctx, b.party, func(ctx context.Context, db *sql.DB) error {
			if err := requireWritable(ctx, db); err != nil {
				return err
			}
			return use(ctx, b.party, db)
		})
		if err == nil {
			break
		}
	}
	return err
}

func (t *Traffic) asRoot(ctx context.Context, party history.Party, use func(context.Context, *sql.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	db, err := t.options.Root(ctx, party)
	if err == nil {
		defer db.Close()
		err = use(ctx, db)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s does not answer", party)
	}
	return fmt.Errorf("%s: %w", party, err)
}
