//go:build linux

package holder

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/florianl/go-nfqueue/v2"
)

const ipHeader = 20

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

func newDelayLine(router namespace) (_ *delayLine, err error) {
	ctx, stop := context.WithCancel(context.Background())
	d := &delayLine{stop: stop, stopped: make(chan struct{}), wake: make(chan struct{}, 1)}
	if d.queue, err = delayQueue.open(ctx, router, ipHeader, d.take); err != nil {
		stop()
		return nil, err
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

func (d *delayLine) take(id uint32, header []byte) {
	address := func(offset int) netip.Addr { return netip.AddrFrom4([4]byte(header[offset:])) }
	p := packet{id: id, from: address(sourceOffset), to: address(destinationOffset), arrived: time.Now()}
	d.change(func() { d.held = append(d.held, p) })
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
