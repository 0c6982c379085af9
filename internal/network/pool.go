package network

import (
	"errors"
	"net/netip"
	"sync"
)

// A pool leaves out the addresses that end in 0 or 255.
const (
	hostsPerSubnet   = 254
	addressesPerPool = 128 * hostsPerSubnet
)

// Pool hands out the upper half of a /16. It is safe for concurrent use.
type Pool struct {
	prefix [4]byte

	mu    sync.Mutex
	next  int
	taken map[int]bool
}

// NewPool returns the pool of the /16 that an address is in.
func NewPool(within netip.Addr) *Pool { return &Pool{prefix: within.As4(), taken: map[int]bool{}} }

// NewAddress takes an address. A released one is handed out again as late as
// possible, so a stale one leads nowhere.
func (p *Pool) NewAddress() (addr netip.Addr, release func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.taken) == addressesPerPool {
		return netip.Addr{}, nil, errors.New("every pod address of the control plane is in use")
	}
	for p.taken[p.next] {
		p.next = (p.next + 1) % addressesPerPool
	}
	index := p.next
	p.taken[index] = true
	p.next = (index + 1) % addressesPerPool
	addr = netip.AddrFrom4([4]byte{p.prefix[0], p.prefix[1], byte(128 + index/hostsPerSubnet), byte(1 + index%hostsPerSubnet)})
	return addr, sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.taken, index)
	}), nil
}
