package traffic

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sleep"
)

const (
	// statementInterval is the time from one statement of a client to its next.
	statementInterval = 10 * time.Millisecond
	// drainLimit is how long Stop waits for the statements that are under way.
	drainLimit = 500 * time.Millisecond
	// answerLimit is how long a server is given to answer an administrator, which no link fault holds up.
	answerLimit = 5 * time.Second
	// maxWrites bounds the history, and what the servers are made to store.
	maxWrites = 1_000_000
)

// Options describe one traffic step.
type Options struct {
	Database database.Database
	// ID tells apart the traffic steps of one run. Each has a table and a user of its own.
	ID                 int
	Namespace, Service string
	// Clients is how many write at once. One more reads.
	Clients int
	// History is where the Service's Endpoints are read, and the operations recorded.
	History *history.Log
	// Dial connects a client to a pod's address.
	Dial func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	// Admin connects to a party's server with every right, past every link fault.
	Admin func(ctx context.Context, party history.Party) (database.Admin, error)
	// Fail reports that the clients cannot go on. It must not block.
	Fail func(error)
}

// Traffic is the clients of one traffic step. It is safe for concurrent use.
type Traffic struct {
	options Options
	service *service
	table   database.Table
	// rows numbers the writes.
	rows     atomic.Int64
	prepared atomic.Bool

	mu sync.Mutex
	// workload is nil while the clients are stopped.
	workload *workload
}

// workload is the clients from a Start to a Stop.
type workload struct {
	// sending ends when no more statements are to begin; receiving, when those under way are cut off.
	sending, receiving         context.Context
	stopSending, stopReceiving context.CancelFunc
	clients                    sync.WaitGroup
}

// New returns clients that are stopped.
func New(options Options) *Traffic {
	return &Traffic{
		options: options,
		service: &service{database: options.Database, history: options.History, endpoints: history.Key{Kind: "Endpoints", Namespace: options.Namespace, Name: options.Service}},
		// The prefix satisfies any policy that the server may have for passwords.
		table: database.Table{ID: options.ID, Password: "Aa1-" + rand.Text()},
	}
}

// Start sets the clients to work until Stop, which the caller must call. If ctx
// ends first, they are cut off at once. It does nothing if they are running.
func (t *Traffic) Start(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.workload != nil {
		return
	}
	w := &workload{}
	w.receiving, w.stopReceiving = context.WithCancel(ctx)
	w.sending, w.stopSending = context.WithCancel(w.receiving)
	t.workload = w
	t.options.History.Append(history.Entry{Traffic: &history.Traffic{ID: t.options.ID, Phase: history.Began}})
	w.clients.Go(func() {
		if !t.prepare(w) {
			return
		}
		for n := range t.options.Clients {
			writer := &client{traffic: t, workload: w, number: n}
			w.clients.Go(func() {
				// Spread over the interval, the writers time an outage more finely.
				if sleep.For(w.sending, statementInterval*time.Duration(n)/time.Duration(t.options.Clients)) == nil {
					writer.stayConnected(writer.write, writer.recordUnsent)
				}
			})
		}
		reader := &client{traffic: t, workload: w, number: t.options.Clients}
		reader.stayConnected(reader.read, func(backend, time.Time, error) {})
	})
}

// Running reports whether the clients have been started and not stopped.
func (t *Traffic) Running() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.workload != nil
}

// Stop returns once every statement has been recorded. It does nothing if the clients are stopped.
func (t *Traffic) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	w := t.workload
	if w == nil {
		return
	}
	t.workload = nil
	t.options.History.Append(history.Entry{Traffic: &history.Traffic{ID: t.options.ID, Phase: history.Ended}})
	w.stopSending()
	defer w.stopReceiving()
	defer time.AfterFunc(drainLimit, w.stopReceiving).Stop()
	w.clients.Wait()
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
func (t *Traffic) prepare(w *workload) bool {
	for !t.prepared.Load() {
		began := time.Now()
		err := t.onPrimary(w.sending, func(ctx context.Context, _ history.Party, admin database.Admin) error {
			return admin.Prepare(ctx, t.table)
		})
		if err == nil {
			t.prepared.Store(true)
			break
		}
		// An attempt that Stop cut short says nothing about the server.
		if w.sending.Err() != nil {
			return false
		}
		(&client{traffic: t, workload: w}).recordUnsent(backend{}, began, err)
		if sleep.For(w.sending, 5*statementInterval) != nil {
			return false
		}
	}
	return true
}

var (
	errNoEndpoints = errors.New("the Service has no ready pod")
	errReadOnly    = errors.New("the server is read-only")
)

// onPrimary calls use for the first writable server behind the Service.
func (t *Traffic) onPrimary(ctx context.Context, use func(ctx context.Context, party history.Party, admin database.Admin) error) error {
	err := errNoEndpoints
	for _, b := range t.service.backends() {
		err = t.asAdmin(ctx, b.party, func(ctx context.Context, admin database.Admin) error {
			switch readOnly, err := admin.ReadOnly(ctx); {
			case err != nil:
				return err
			case readOnly:
				return errReadOnly
			}
			return use(ctx, b.party, admin)
		})
		if err == nil {
			break
		}
	}
	return err
}

func (t *Traffic) asAdmin(ctx context.Context, party history.Party, use func(context.Context, database.Admin) error) error {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	admin, err := t.options.Admin(ctx, party)
	if err == nil {
		defer admin.Close()
		err = use(ctx, admin)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s does not answer", party)
	}
	return fmt.Errorf("%s: %w", party, err)
}
