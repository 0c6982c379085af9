// Package node simulates the machines of a cluster, and the controllers that
// need machines: the scheduler, the kubelet, a volume provisioner, the endpoints
// controllers, kube-proxy and a load balancer.
//
// A control plane has one [Node], and each run on it a [Tenant]. A tenant mirrors
// the objects it needs from the plane's ordered stream of changes (mirror.go) and
// hands each (dispatch.go) to its parts: the placer (scheduling.go), the
// volumeBinder (claims.go), the publisher of Services (services.go), the
// nameServer (names.go) and the kubelet (kubelet.go). The kubelet gives each
// placed pod a worker (worker.go), which drives the pod's sandbox, volumes,
// containers and status. A machine that is lost or off has an outage (outage.go), which
// lifecycle shows on its Node (lifecycle.go), and the evictor on its pods (evictor.go).
//
// The mirror's lock guards all that the parts derive from it, so that each sees a
// change whole. It is taken before a pod's lock, never after.
//
// Every write to the API goes through a queue (queue.go),
// so that containers start, stop and restart while the API server is away.
//
// docs/simulation.md describes the behaviour, and where it differs from a cluster's.
package node
