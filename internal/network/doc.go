// Package network carries the connections between pods, controllers and
// clients, and injects the faults in them. It needs no privileges.
//
// Every pod and Service has an address in 127.0.0.0/8, from a [Block]. The
// harness listens there and relays to the real server, which listens on a
// private address. The relay names the caller from the process that owns the
// peer socket, so it can hold back or delay one direction of one link.
//
// A party is a name such as "pod/db-0", "controller/operator/0", "traffic" or
// "apiserver". A caller that belongs to no party is affected only by faults
// that cut or slow a party's links to everything. One that writes and closes
// before it is named may be any party: see [Links.Err].
//
// The kernel completes the TCP handshake before the relay sees a connection. A
// process that dials across a partition is therefore connected and then hears
// nothing, and one that dials a dead server is connected and then reset.
package network
