// Package holder is the process that holds a network's namespaces, and the
// harness's line to it.
//
// The holder is the root of a user namespace, which the harness cannot join. It
// makes a network namespace for each run's router and for each host, joins them by
// veth pairs, and keeps the router's nftables. It hands the harness sockets that
// lie in those namespaces, and starts programs there as the harness's own children.
//
// Nothing of this has a name on the machine. When the line closes, however the
// harness ended, the holder kills what still runs in its namespaces, removes the
// scratch directory and exits, and the kernel takes the rest away.
package holder
