package network

import (
	"context"
	"net"
	"net/netip"
	"sync"

	"github.com/seatrial/seatrial/internal/history"
)

// Links relays the connections of one run. It is safe for concurrent use.
type Links struct {
	// DialServer connects to the private address of a party's server. The default is
	// for parties that share this process's loopback. It is set before any other use.
	DialServer func(ctx context.Context, party history.Party, to netip.AddrPort) (net.Conn, error)

	ctx    context.Context
	cancel context.CancelFunc

	mu        sync.Mutex
	processes []*process
	// parties are all that have had a process, even if it has gone.
	parties  []history.Party
	forwards map[netip.AddrPort]Route
	// open are the connections that are being relayed.
	open map[*link]struct{}
	// unnamed are the open connections whose caller belongs to no party.
	unnamed map[*link]socket
	faults  []*impairment
	// changed is closed and replaced when a fault begins or ends, or a caller is named.
	changed chan struct{}
	doubt   error
	running sync.WaitGroup
}

// NewLinks returns a network with no faults.
func NewLinks() *Links {
	ctx, cancel := context.WithCancel(context.Background())
	return &Links{
		DialServer: func(ctx context.Context, _ history.Party, to netip.AddrPort) (net.Conn, error) {
			return DialLoopback(ctx, to)
		},

		ctx:      ctx,
		cancel:   cancel,
		forwards: map[netip.AddrPort]Route{},
		open:     map[*link]struct{}{},
		unnamed:  map[*link]socket{},
		changed:  make(chan struct{}),
	}
}

// Err reports a fault that may not have been applied as asked, because it
// treats two parties differently whose connections cannot be told apart.
// Nothing can be concluded from such a run.
func (l *Links) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.doubt
}

// Close ends every listener and connection, and waits for them.
func (l *Links) Close() {
	l.mu.Lock()
	l.cancel()
	l.mu.Unlock()
	l.running.Wait()
}

// spawn runs work in a goroutine that Close waits for. It reports false, and
// does not run it, once Close has been called.
func (l *Links) spawn(work func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return false
	}
	l.running.Go(work)
	return true
}

// announce wakes whatever waits on a link. The caller holds l.mu.
func (l *Links) announce() {
	close(l.changed)
	l.changed = make(chan struct{})
}
