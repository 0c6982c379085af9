package network

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
)

const (
	// A block is 127.N.0.0/16. The host's own services live in 127.0.0.0/16, and
	// 127.255.0.0/16 holds the broadcast address.
	blockCount = 254

	// Block N belongs to whoever has bound UDP port leasePort+N. Unlike a lock
	// file, that holds across users and temporary directories, and has exactly
	// the scope of the addresses: the network namespace.
	leasePort = 21700

	// The upper half of a block is for pods, less the addresses that end in 0 or 255.
	hostsPerSubnet    = 254
	addressesPerBlock = 128 * hostsPerSubnet
)

// Block is a part of 127.0.0.0/8 that no other Block, in this process or
// another, overlaps. It is safe for concurrent use.
type Block struct {
	number byte
	lease  net.PacketConn

	mu    sync.Mutex
	next  int
	taken map[int]bool
}

// Lease takes a free block until it is released or the process dies.
func Lease() (*Block, error) {
	// A random start keeps clear of servers that a killed harness has yet to lose.
	start := rand.IntN(blockCount)
	var last error
	for i := range blockCount {
		number := 1 + (start+i)%blockCount
		lease, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: leasePort + number})
		if err == nil {
			return &Block{number: byte(number), lease: lease, taken: map[int]bool{}}, nil
		}
		last = err
	}
	return nil, fmt.Errorf("none of the %d blocks of loopback addresses is free: %w", blockCount, last)
}

// ServiceRange is the part of the block that the API server allocates to Services.
func (b *Block) ServiceRange() netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{127, b.number, 0, 0}), 17)
}

// NewAddress takes an address outside the Service range. A released address is
// handed out again as late as possible, so a stale one leads nowhere.
func (b *Block) NewAddress() (addr netip.Addr, release func(), err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.taken) == addressesPerBlock {
		return netip.Addr{}, nil, errors.New("every pod address of the control plane is in use")
	}
	for b.taken[b.next] {
		b.next = (b.next + 1) % addressesPerBlock
	}
	index := b.next
	b.taken[index] = true
	b.next = (index + 1) % addressesPerBlock
	addr = netip.AddrFrom4([4]byte{127, b.number, byte(128 + index/hostsPerSubnet), byte(1 + index%hostsPerSubnet)})
	return addr, sync.OnceFunc(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.taken, index)
	}), nil
}

// Release gives the block up. Nothing may listen in it any longer.
func (b *Block) Release() {
	_ = b.lease.Close()
}
