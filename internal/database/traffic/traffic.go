package traffic

import (
	"context"
	"crypto/rand"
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
	Driver database.Driver
	// Marks tell the database's port among the Service's, unless Port names one.
	Marks database.Marks
	Port  string
	// Database is the name of the one to write to, or empty for the driver's choice.
	Database string
	// ID tells apart the traffic steps of one run. Each has a table and a user of its own.
	ID                 int
	Namespace, Service string
	// Clients is how many write at once. One more reads.
	Clients int
	// History is where the Service's Endpoints are read, and the operations recorded.
	History *history.Log
	// Dial connects a client to a pod's address.
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	Servers Servers
	// LoginAdvice is added to an error that says an account was turned away.
	LoginAdvice string
	// RecordAll has every server behind the Service read, and records what a search for stale reads needs.
	RecordAll bool
	// Rest is the least time from the end of a connection to the next.
	Rest time.Duration
	// Fail reports that the clients cannot go on. It must not block.
	Fail func(error)
}

// Traffic is the clients of one traffic step. It is safe for concurrent use.
type Traffic struct {
	options Options
	service *service
	table   database.Table
	// rows numbers the writes.
	rows atomic.Int64
	// login is nil until the table has been made.
	login atomic.Pointer[login]
	// instances has a *lookup for each database.Instance that a proxy has led to.
	instances sync.Map

	noting sync.Mutex
	notes  []string
	// told is how many of the notes Notes has returned.
	told int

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
		service: &service{options: options},
		// The prefix satisfies any policy that the server may have for passwords.
		table: database.Table{ID: options.ID, Database: options.Database, Password: "Aa1-" + rand.Text()},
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
		if t.service.proxied.Load() {
			t.service.forget()
			w.clients.Go((&client{traffic: t, workload: w}).followProxies)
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
		reader := &client{traffic: t, workload: w, number: t.options.Clients, everywhere: t.options.RecordAll}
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
