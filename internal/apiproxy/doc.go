// Package apiproxy is one party's view of the API server, and the faults in it.
//
// A Proxy listens on loopback with TLS, admits only the holder of its token,
// records every request in the run's history and, where runs share a control
// plane, keeps the other runs out of sight. The Faults of a run are shared by
// its proxies.
//
// The proxy does nothing that a real cluster may not do. A watch may stall or
// expire, but it never reorders or drops an event and carries on. A read is
// stale only where the client asked for any version, and the stale answer comes
// from the API server itself.
package apiproxy
