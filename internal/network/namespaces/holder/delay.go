//go:build linux

package holder

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/florianl/go-nfqueue/v2"
	"github.com/google/nftables/expr"
	"github.com/google/nftables/xt"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

const (
	ipHeader = 20
	// mostHeld bounds the packets in the line. The kernel drops any more, as a full link does.
	mostHeld = 8192
	// queueRoom is for the packets that are yet to be read. The kernel caps it at net.core.rmem_max.
	queueRoom = 8 << 20
)

// toDelayLine sends a packet to queue 0. More kernels have iptables' target for that
// than have nftables' own, or netem.
func toDelayLine() []expr.Any {
	number := make(xt.Unknown, 8)
	return []expr.Any{&expr.Target{Name: "NFQUEUE", Info: &number}}
}

// delayLine has the kernel keep each packet until its time has come.
type delayLine struct {
	queue   *nfqueue.Nfqueue
	stop    context.CancelFunc
	stopped chan struct{}
	wake    chan struct{}

	mu     sync.Mutex
	faults []Fault
	held   []packet
}

type packet struct {
	id       uint32
	from, to netip.Addr
	arrived  time.Time
}

func newDelayLine(router namespace) (*delayLine, error) {
	queue, err := nfqueue.Open(&nfqueue.Config{
		NetNS: router.fd(), MaxQueueLen: mostHeld, MaxPacketLen: ipHeader, Copymode: nfqueue.NfQnlCopyPacket,
		Flags: nfqueue.NfQaCfgFlagGSO, AfFamily: unix.AF_INET,
	})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	d := &delayLine{queue: queue, stop: stop, stopped: make(chan struct{}), wake: make(chan struct{}, 1)}
	err = errors.Join(queue.Con.SetReadBuffer(queueRoom), queue.SetOption(netlink.NoENOBUFS, true))
	if err == nil {
		// A packet that is lost to an error is sent again. Any answer but 0 ends the reading.
		err = queue.RegisterWithErrorFunc(ctx, d.take, func(error) int {
			if ctx.Err() != nil {
				return 1
			}
			return 0
		})
	}
	if err != nil {
		stop()
		return nil, errors.Join(err, queue.Close())
	}
	go d.run(ctx)
	return d, nil
}

func (d *delayLine) close() error {
	d.stop()
	<-d.stopped
	return d.queue.Close()
}

// follow applies to the packets that are held already too.
func (d *delayLine) follow(faults []Fault) {
	d.change(func() { d.faults = faults })
}

func (d *delayLine) take(a nfqueue.Attribute) int {
	if a.PacketID != nil && a.Payload != nil && len(*a.Payload) >= ipHeader {
		address := func(offset int) netip.Addr { return netip.AddrFrom4([4]byte((*a.Payload)[offset:])) }
		p := packet{id: *a.PacketID, from: address(sourceOffset), to: address(destinationOffset), arrived: time.Now()}
		d.change(func() { d.held = append(d.held, p) })
	}
	return 0
}

func (d *delayLine) change(apply func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	apply()
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

func (d *delayLine) run(ctx context.Context) {
	defer close(d.stopped)
	for {
		select {
		case <-time.After(d.release()):
		case <-d.wake:
		case <-ctx.Done():
			return
		}
	}
}

// release lets go of the packets that are due, in order, and returns how long it is until the next is.
func (d *delayLine) release() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	next, now := time.Hour, time.Now()
	d.held = slices.DeleteFunc(d.held, func(p packet) bool {
		wait := p.arrived.Sub(now)
		for _, f := range d.faults {
			if f.covers(p.from, p.to) {
				wait += f.Delay
			}
		}
		if wait > 0 {
			next = min(next, wait)
			return false
		}
		// The kernel forgets a packet whose link has gone.
		_ = d.queue.SetVerdict(p.id, nfqueue.NfAccept)
		return true
	})
	return next
}
