package network

import (
	"encoding/binary"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sleep"
)

// What a server sends next need not be its reply: it may be a TLS ticket, or an event of
// another stream. So a reset leaves time for the request to arrive whole and be acted on.
const (
	// callerGrace is from the first byte that is withheld to the caller's reset.
	callerGrace = 100 * time.Millisecond
	// serverGrace is from then to the server's.
	serverGrace = time.Second
)

// Reset gives the caller of a TCP connection a reset in the place of a reply, which
// is what the server sends after the caller has sent something. A greeting is
// therefore none, and a TLS handshake does not count.
type Reset struct {
	// AfterReplies is how many replies each connection gets first.
	AfterReplies int
	// Times limits the connections that are reset, unless it is zero.
	Times int
	// Nth is the first request to hit, of those on any connection that has had its AfterReplies.
	Nth int
	// Refuse resets the caller before the server has the request.
	Refuse bool
}

// exchange is how far one connection has come since one Reset began.
type exchange struct {
	// due is set if the request that is being asked is one to hit.
	asked, due bool
	replies    int
}

// Conversation applies the Resets to one connection. It is safe for concurrent use.
type Conversation struct {
	links                    *Links
	link                     *link
	resetCaller, resetServer func()
	// Links.mu guards the rest.
	refused   bool
	exchanges map[*impairment]exchange
}

// Follow is for a connection that the links do not carry themselves. Each function resets one of its ends.
func (l *Links) Follow(caller, server history.Party, resetCaller, resetServer func()) *Conversation {
	return &Conversation{links: l, link: &link{callers: []history.Party{caller}, server: server}, resetCaller: resetCaller, resetServer: resetServer}
}

// Request is told what the caller sends, and reports whether the server is to get it.
func (c *Conversation) Request(data []byte) (passes bool) {
	l := c.links
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range l.faults {
		e := c.exchanges[f]
		if f.Reset == nil || e.asked || c.Doomed() || !f.covers(c.link.caller(), c.link.server) || isHandshake(data) {
			continue
		}
		if e.asked = true; e.replies >= f.Reset.AfterReplies {
			f.requests++
			e.due = f.requests >= f.Reset.Nth
		}
		if c.exchanges == nil {
			c.exchanges = map[*impairment]exchange{}
		}
		if c.exchanges[f] = e; f.Reset.Refuse && c.hits(f) {
			c.refused = true
			c.doom(f)
		}
	}
	return !c.refused
}

// Reply is told that the server sends something, and reports whether the caller is to get it.
func (c *Conversation) Reply() (passes bool) {
	l := c.links
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range l.faults {
		switch e := c.exchanges[f]; {
		case c.Doomed() || !e.asked:
		case c.hits(f):
			c.doom(f)
		default:
			c.exchanges[f] = exchange{replies: e.replies + 1}
		}
	}
	return !c.Doomed()
}

// hits reports whether a fault is to reset the request under way. It needs Links.mu.
func (c *Conversation) hits(f *impairment) bool {
	return c.exchanges[f].due && c.links.ctx.Err() == nil && (f.Reset.Times == 0 || f.resets < f.Reset.Times)
}

// Doomed reports whether the caller has been reset, or is about to be.
func (c *Conversation) Doomed() bool { return c.link.doomed.Load() }

// doom needs Links.mu.
func (c *Conversation) doom(f *impairment) {
	c.link.doomed.Store(true)
	f.felt = true
	if f.resets++; f.resets == f.Reset.Times {
		close(f.spent)
	}
	f.resetting.Add(1)
	c.links.running.Go(func() {
		// Links that are closing cut both waits short.
		_ = sleep.For(c.links.ctx, callerGrace)
		c.resetCaller()
		f.resetting.Done()
		_ = sleep.For(c.links.ctx, serverGrace)
		c.resetServer()
	})
}

// isHandshake reports whether data is a TLS client's part of a handshake, with nothing after it.
func isHandshake(data []byte) bool {
	const (
		header, majorVersion                    = 5, 3
		changeCipherSpec, handshake, ciphertext = 20, 22, 23
		// TLS 1.3 encrypts the message that ends a handshake, which has one of two lengths.
		finishedSHA256, finishedSHA384 = 53, 69
	)
	if len(data) < header || data[0] != handshake && data[0] != changeCipherSpec || data[1] != majorVersion {
		return false
	}
	for len(data) >= header {
		kind, length := data[0], int(binary.BigEndian.Uint16(data[3:]))
		data = data[min(header+length, len(data)):]
		if kind == ciphertext && (length == finishedSHA256 || length == finishedSHA384) {
			return len(data) == 0
		}
	}
	return true
}
