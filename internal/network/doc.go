// Package network says what a run needs of a network, and holds what its two
// implementations share: package loopback, which relays on 127.0.0.0/8 and works
// on every host, and package namespaces, which is real.
//
// A control plane has a [Network], each run on it a [Fabric], and each pod,
// controller and client a [Host] there.
//
// [Links] relays connections in this process, and holds back or delays one
// direction of one link. It names a caller from the process that owns the peer
// socket. A caller that belongs to no party is affected only by faults that cut or
// slow a party's links to everything. One that writes and closes before it is
// named may be any party: see [Links.Err].
//
// The kernel completes the TCP handshake before the relay sees a connection. A
// process that dials across a relayed partition is therefore connected and then
// hears nothing, and one that dials a dead server is connected and then reset.
package network
