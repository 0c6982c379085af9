//go:build linux

package namespaces

import (
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/network/namespaces/holder"
)

// publicAddress is what a guard sees of a destination that has a name, whose address
// in the run is one of the pods' range. Nothing is sent to it.
var publicAddress = netip.MustParseAddr("203.0.113.1")

var protocolNames = map[uint8]corev1.Protocol{
	unix.IPPROTO_TCP: corev1.ProtocolTCP, unix.IPPROTO_UDP: corev1.ProtocolUDP, unix.IPPROTO_SCTP: corev1.ProtocolSCTP,
}

func (f *fabric) Guard(allows func(network.Attempt) bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.allows = allows
	if !f.routed {
		return nil
	}
	return f.startGuard()
}

// startGuard needs mu.
func (f *fabric) startGuard() error {
	allows := f.allows
	err := f.inspect(holder.GuardQueue, func(p packet) bool {
		attempt, leadsSomewhere := f.attemptOf(p)
		return !leadsSomewhere || p.from.Addr() == p.to.Addr() || allows(attempt)
	})
	if err == nil {
		err = f.do(holder.Guard{Router: f.id})
	}
	if err != nil {
		return fmt.Errorf("enforce NetworkPolicy: %w", err)
	}
	return nil
}

// attemptOf reports false for a Service with no backend, which refuses whatever a guard would say.
func (f *fabric) attemptOf(p packet) (_ network.Attempt, leadsSomewhere bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	attempt := network.Attempt{From: f.peerAt(p.from.Addr()), To: f.peerAt(p.to.Addr()), Protocol: protocolNames[p.protocol], Port: int32(p.to.Port())}
	if p.to == apiAddress {
		attempt.To.Party = history.APIServer
		return attempt, true
	}
	isBalancer := f.hosts[p.to.Addr()] != nil && attempt.To.Party == ""
	return attempt, !isBalancer && !serviceRange.Contains(p.to.Addr())
}

// peerAt needs mu.
func (f *fabric) peerAt(address netip.Addr) network.Peer {
	if h := f.hosts[address]; h != nil {
		return network.Peer{Address: address, Party: h.party, Pod: h.pod}
	}
	for name, own := range f.outside {
		if own == address {
			return network.Peer{Address: publicAddress, Name: name}
		}
	}
	return network.Peer{Address: address, IsDNS: address == gateway}
}
