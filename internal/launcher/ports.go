package launcher

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/launcher/rebind"
)

// ports are the TCP ports of one replica. They are its own until the run ends,
// so no other can take one while it restarts.
type ports struct {
	note func(format string, args ...any)

	mu     sync.Mutex
	byName map[string]int
	// actual maps each port that the replica may ask for to the one that it gets.
	actual   map[int]int
	releases []func()
}

func newPorts(note func(string, ...any)) *ports {
	return &ports{note: note, byName: map[string]int{}, actual: map[int]int{}}
}

// named backs port().
func (p *ports) named(name string) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byName[name] == 0 {
		port, err := p.takeFree()
		if err != nil {
			return 0, err
		}
		p.byName[name] = port
	}
	return p.byName[name], nil
}

// place gives the port on which a replica listens when it asks for a fixed one:
// that very port if it is free, and otherwise another.
func (p *ports) place(wanted int) int {
	if p.take(wanted) {
		return p.lookUp(wanted)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.actual[wanted] == 0 {
		port, err := p.takeFree()
		if err != nil {
			// The bind then fails, and the controller says so.
			return wanted
		}
		p.actual[wanted] = port
		p.note("port %d is not free, so it listens on 127.0.0.1:%d instead", wanted, port)
	}
	return p.actual[wanted]
}

// take reports whether the replica has a place for a port, which it takes if it is free.
func (p *ports) take(port int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.actual[port] == 0 {
		release, ok := rebind.Claim(port)
		if !ok {
			return false
		}
		p.actual[port], p.releases = port, append(p.releases, release)
	}
	return true
}

// takeFree is called with mu held.
func (p *ports) takeFree() (int, error) {
	port, release, err := proc.FreePort()
	if err == nil {
		p.actual[port], p.releases = port, append(p.releases, release)
	}
	return port, err
}

// lookUp gives the place of a port, which is the port itself unless it has been moved.
func (p *ports) lookUp(port int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.actual[port], port)
}

func (p *ports) release() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, release := range p.releases {
		release()
	}
	p.releases = nil
	return nil
}

// dialledPorts lists the ports at which the harness calls a replica.
func (r *replica) dialledPorts() (ports []int) {
	if r.spec.Webhook != nil {
		ports = append(ports, r.spec.Webhook.Port)
	}
	if endpoint, err := parseMetrics(r.spec.Metrics); err == nil {
		ports = append(ports, endpoint.port)
	}
	return ports
}

// reservePorts makes sure that whatever answers at a replica's webhook or metrics
// port is that replica. Where its binds cannot be moved, runs take turns.
func (l *Launcher) reservePorts(ctx context.Context) error {
	fixed := map[int]*replica{}
	for _, r := range l.replicas() {
		for _, port := range r.dialledPorts() {
			switch other := fixed[port]; {
			case r.hasOwnPorts():
			case r.function == nil && rebind.Available():
				r.ports.place(port)
			case other != nil && other != r:
				return r.position.Errorf("%s and %s would share a port: %s", other.party, r.party, portAdvice(fmt.Sprint(port)))
			default:
				fixed[port] = r
			}
		}
	}
	// All runs take ports in the same order, so no two wait for each other.
	for _, port := range slices.Sorted(maps.Keys(fixed)) {
		if err := fixed[port].awaitPort(ctx, port); err != nil {
			return err
		}
	}
	return nil
}

func (r *replica) awaitPort(ctx context.Context, port int) error {
	// A port that is being handed over is for a moment neither claimed nor free.
	const poll, handover, longestTurn = 20 * time.Millisecond, time.Second, 10 * time.Minute
	began, claimed := time.Now(), time.Now()
	for !r.ports.take(port) {
		if rebind.Claimed(port) {
			claimed = time.Now()
		}
		if time.Since(claimed) > handover || time.Since(began) > longestTurn {
			return r.inconclusive(r.party.String() + " cannot start: " + portAdvice(fmt.Sprint(port)))
		}
		if err := sleep.For(ctx, poll); err != nil {
			return err
		}
	}
	return nil
}

// portAdvice says what to do about a port that is taken; port is empty if it is not known.
func portAdvice(port string) string {
	what := "a port that it listens on"
	if port != "" {
		what = "port " + port
	}
	return what + " is taken by another replica, run or program; give each replica its own with port(), as in " +
		"`args: [\"--health-probe-bind-address=127.0.0.1:${{ port('health') }}\"]` or `webhook: {port: \"${{ port('webhook') }}\"}`, " +
		"or run one scenario at a time with --jobs 1"
}
