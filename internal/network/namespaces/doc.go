// Package namespaces is the real network. Each run has a router, and each party
// that runs anything has a Linux network namespace with one link to it. The router
// has no other link, so nothing leaves the run but what this process relays.
//
// Services are translated, and partitions dropped, by the router's nftables. The
// router also answers for every address that has no namespace, which is why a stub
// pod costs nothing. The cluster's DNS and the API proxies are served by this
// process, on sockets that lie in the router. Links to the API server are relayed as
// on loopback, so a fault there has the same effect on both networks.
//
// Package holder does all that needs to be inside the namespaces.
package namespaces
