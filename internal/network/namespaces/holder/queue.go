//go:build linux

package holder

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/florianl/go-nfqueue/v2"
	"github.com/google/nftables/expr"
	"github.com/google/nftables/xt"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

const (
	// mostHeld bounds the packets in a queue. The kernel drops any more, as a full link does.
	mostHeld = 8192
	// queueRoom is for the packets that are yet to be read. The kernel caps it at net.core.rmem_max.
	queueRoom = 8 << 20
)

// Queue is where a router keeps packets until a program has decided on them.
type Queue uint16

// The queues.
const (
	delayQueue Queue = iota
	// ResetQueue gets the TCP segments that go the Ways of a Fault with Reset.
	ResetQueue
	// GuardQueue gets what a Guard sends it.
	GuardQueue
)

// target sends a packet to the queue. More kernels have iptables' target for that
// than have nftables' own, or netem.
func (q Queue) target() []expr.Any {
	number := make(xt.Unknown, 8)
	binary.NativeEndian.PutUint16(number, uint16(q))
	return []expr.Any{&expr.Target{Name: "NFQUEUE", Info: &number}}
}

// open gives take the first bytes of each packet, until ctx ends.
func (q Queue) open(ctx context.Context, router namespace, bytes uint32, take func(id uint32, packet []byte)) (*nfqueue.Nfqueue, error) {
	queue, err := nfqueue.Open(&nfqueue.Config{
		NetNS: router.fd(), NfQueue: uint16(q), MaxQueueLen: mostHeld, MaxPacketLen: bytes, Copymode: nfqueue.NfQnlCopyPacket,
		Flags: nfqueue.NfQaCfgFlagGSO, AfFamily: unix.AF_INET,
	})
	if err != nil {
		return nil, err
	}
	err = errors.Join(queue.Con.SetReadBuffer(queueRoom), queue.SetOption(netlink.NoENOBUFS, true))
	if err == nil {
		// A packet that is lost to an error is sent again. Any answer but 0 ends the reading.
		err = queue.RegisterWithErrorFunc(ctx, func(a nfqueue.Attribute) int {
			if a.PacketID != nil && a.Payload != nil && len(*a.Payload) >= ipHeader {
				take(*a.PacketID, *a.Payload)
			}
			return 0
		}, func(error) int {
			if ctx.Err() != nil {
				return 1
			}
			return 0
		})
	}
	if err != nil {
		return nil, errors.Join(err, queue.Close())
	}
	return queue, nil
}
