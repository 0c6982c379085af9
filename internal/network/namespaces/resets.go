//go:build linux

package namespaces

import (
	"net/netip"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces/holder"
)

// resetter sees the TCP segments that a Reset may concern, after a Service's address
// has been translated. It drops the replies, and sends resets from the router.
type resetter struct {
	fabric *fabric
	raw    *os.File

	// mu guards flows, and what is in them.
	mu    sync.Mutex
	flows map[ends]*flow
}

type ends struct{ caller, server netip.AddrPort }

// flow is one connection.
type flow struct {
	*network.Conversation
	// A reset counts only if it has the sequence number that its receiver expects.
	callerExpects, serverExpects uint32
	callerIsReset                bool
}

// startResetter needs mu.
func (f *fabric) startResetter() error {
	if f.resetting {
		return nil
	}
	reply, err := f.cluster.holder.Do(holder.Socket{Place: f.router().Place, Type: unix.SOCK_RAW, Protocol: unix.IPPROTO_RAW})
	if err != nil {
		return err
	}
	r := &resetter{fabric: f, raw: reply.File, flows: map[ends]*flow{}}
	f.undos = append(f.undos, func() { r.raw.Close() })
	if err := f.inspect(holder.ResetQueue, r.passes); err != nil {
		return err
	}
	f.resetting = true
	return nil
}

// inspect has passes decide on each packet that the router's rules send to a queue. It needs mu.
func (f *fabric) inspect(queue holder.Queue, passes func(packet) bool) error {
	stop, err := f.cluster.holder.Inspect(f.id, queue, func(raw []byte) bool {
		p, ok := parsePacket(raw)
		return !ok || passes(p)
	})
	if err == nil {
		f.undos = append(f.undos, stop)
	}
	return err
}

func (r *resetter) passes(p packet) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := ends{p.from, p.to}
	if p.flags&(flagSYN|flagACK) == flagSYN {
		r.follow(key)
		return true
	}
	if r.flows[key] == nil {
		key = ends{p.to, p.from}
	}
	if r.flows[key] == nil {
		if len(p.data) == 0 {
			return true
		}
		key = r.orient(p.from, p.to)
		r.follow(key)
	}
	c := r.flows[key]
	switch {
	case p.flags&flagRST != 0:
		if !c.Doomed() {
			delete(r.flows, key)
		}
		return true
	case p.from == key.server:
		return r.fromServer(key, c, p)
	case c.callerIsReset:
		// The reset has missed, as one does when something before it was lost.
		r.send(key.server, key.caller, p.ack)
		return false
	case len(p.data) > 0:
		wasDoomed := c.Doomed()
		if c.Request(p.data) {
			return true
		}
		if !wasDoomed {
			c.callerExpects, c.serverExpects = p.ack, p.seq
		}
		return false
	}
	return true
}

func (r *resetter) fromServer(key ends, c *flow, p packet) (passes bool) {
	if c.serverExpects = p.ack; !c.Doomed() {
		c.callerExpects = p.seq
	}
	if len(p.data) > 0 && !c.Reply() {
		return false
	}
	if c.Doomed() {
		// Acknowledgements let the rest of the request through, until they would draw a reset from the caller.
		return p.flags&flagFIN == 0 && !c.callerIsReset
	}
	if p.flags&flagFIN != 0 {
		delete(r.flows, key)
	}
	return true
}

// follow needs mu.
func (r *resetter) follow(key ends) {
	f, c := r.fabric, &flow{}
	f.mu.Lock()
	caller, server := f.partyAt(key.caller.Addr()), f.partyAt(key.server.Addr())
	f.mu.Unlock()
	c.Conversation = f.links.Follow(caller, server, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		c.callerIsReset = true
		r.send(key.server, key.caller, c.callerExpects)
	}, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.flows[key] == c {
			r.send(key.caller, key.server, c.serverExpects)
			delete(r.flows, key)
		}
	})
	r.flows[key] = c
}

// orient finds the server of a connection that is older than the fault. If neither
// end listens any more, it is taken to have the lower port.
func (r *resetter) orient(a, b netip.AddrPort) ends {
	if a.Port() < b.Port() {
		a, b = b, a
	}
	if reply, err := r.fabric.cluster.holder.Do(holder.AskListens{Router: r.fabric.id, Address: a}); err == nil && reply.Listens {
		return ends{caller: b, server: a}
	}
	return ends{caller: a, server: b}
}

// send fails only if the receiver or the network has gone.
func (r *resetter) send(from, to netip.AddrPort, seq uint32) {
	if raw, err := r.raw.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.Sendto(int(fd), resetPacket(from, to, seq), unix.MSG_DONTWAIT, &unix.SockaddrInet4{Addr: to.Addr().As4()})
		})
	}
}
