package network

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/history"
)

// Attempt is the first packet of a connection, after a Service's address has been translated.
type Attempt struct {
	From, To Peer
	Protocol corev1.Protocol
	Port     int32
}

// Peer is one end of an Attempt.
type Peer struct {
	Address netip.Addr
	// Party is empty for the cluster's DNS, and for what is outside the cluster.
	Party history.Party
	// Pod is the one that the address was attached with, if any.
	Pod *corev1.Pod
	// IsDNS marks the cluster's DNS.
	IsDNS bool
	// Name is that of a Destination which has one. Its Address is then a stand-in for any public one.
	Name string
}
