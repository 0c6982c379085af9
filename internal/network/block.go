package network

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
)

const (
	// A block is 127.N.0.0/16. The host's own services live in 127.0.0.0/16, and
	// 127.255.0.0/16 holds the broadcast address.
	blockCount = 254

	// Block N belongs to whoever has bound UDP port leasePort+N. Unlike a lock
	// file, that holds across users and temporary directories, and has exactly
	// the scope of the addresses: the network namespace.
	leasePort = 21700
)

// Block is a part of 127.0.0.0/8 that no other Block, in this process or
// another, overlaps. It is safe for concurrent use.
type Block struct {
	// Pool has the addresses outside the Service range.
	*Pool
	lease net.PacketConn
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
			return &Block{Pool: NewPool(netip.AddrFrom4([4]byte{127, byte(number)})), lease: lease}, nil
		}
		last = err
	}
	return nil, fmt.Errorf("none of the %d blocks of loopback addresses is free: %w", blockCount, last)
}

// ServiceRange is the part of the block that the API server allocates to Services.
func (b *Block) ServiceRange() netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4(b.prefix), 17)
}

// Release gives the block up. Nothing may listen in it any longer.
func (b *Block) Release() {
	_ = b.lease.Close()
}
