// Package node simulates the machines of a cluster, and the controllers that
// need machines: the scheduler, the kubelet, a volume provisioner, the endpoints
// controllers, kube-proxy and a load balancer.
//
// A control plane has one [Node], and each run on it a [Tenant]. A tenant mirrors
// the objects it needs from the plane's ordered stream of changes (mirror.go) and
// acts on them: it places pods (scheduling.go), gives each placed pod a worker
// that runs its containers (worker.go), binds claims (claims.go) and publishes
// Services (services.go). Every write to the API goes through a queue (queue.go),
// so that containers start, stop and restart while the API server is away.
//
// docs/simulation.md describes the behaviour, and where it differs from a cluster's.
package node
