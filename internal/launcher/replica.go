package launcher

import (
	"context"
	"fmt"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/host/sandbox"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/hostsfile"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// defaultGrace is how long a replica that is being stopped may take, unless its deployment says otherwise.
const defaultGrace = 10 * time.Second

// replica is one copy of a controller, through all its restarts.
type replica struct {
	*controller
	index int
	party history.Party
	dir   string
	spec  scenario.Controller
	host  network.Host
	ports *ports
	proxy *apiproxy.Proxy
	grace time.Duration
	// pod and view are set if the controller has a workload, and mounts, hosts and box if this host allows it too.
	pod    *corev1.Pod
	view   atomic.Pointer[podView]
	mounts cri.Mounts
	hosts  hostsfile.File
	box    *sandbox.Box
	// refreshing is held while view and the volumes change.
	refreshing sync.Mutex

	// current is the latest incarnation, alive or not; nil before the first start.
	current atomic.Pointer[incarnation]

	// starting is held while an incarnation begins, and guards down.
	starting sync.Mutex
	// down keeps the replica from being restarted.
	down bool
}

// reaper frees what was taken to start a container, once that is done. Its error
// says that the program goes on running all the same.
type reaper func() error

// incarnation is a replica from one start to the exit that follows.
type incarnation struct {
	cri.Container
	// began is its first entry in the history.
	began history.Entry
	// running is when its program started, which may be long after: an image has to be fetched first.
	running time.Time
	// requested is set before the harness ends it.
	requested atomic.Bool
	// serving is closed once its webhooks answer.
	serving chan struct{}
	// webhookErr says why they never will.
	webhookErr chan error
	// ended is closed once its exit has been recorded, and failure set.
	ended   chan struct{}
	failure error
}

func (i *incarnation) alive() bool { return i != nil && !closed(i.ended) }

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (c *controller) newReplica(index int) *replica {
	number := strconv.Itoa(index)
	r := &replica{
		controller: c, index: index, grace: defaultGrace,
		party: history.ControllerParty(c.name, index),
		dir:   filepath.Join(c.options.Dir, c.name, number),
	}
	r.ports = newPorts(r.note)
	return r
}

func (r *replica) prepare(user apiproxy.User) (err error) {
	if r.pod == nil {
		r.host, err = r.options.Fabric.Attach(r.party, nil)
	} else if address, parseErr := netip.ParseAddr(r.pod.Status.PodIP); parseErr != nil {
		err = parseErr
	} else {
		r.host, err = r.options.Fabric.TakeOver(r.party, address)
	}
	if err != nil {
		return err
	}
	r.atClose(func() error {
		r.host.Close()
		return nil
	})
	options := r.options.Proxy(r.party)
	options.Listen, options.Impersonate, options.Crash = r.host.ListenForAPI, user, r.crash
	options.Namespace = r.namespace
	if user.Name != "" {
		options.OnForbidden = r.forbidden
	}
	if r.proxy, err = apiproxy.Start(options); err != nil {
		return err
	}
	r.atClose(r.proxy.Close)
	return r.writeFiles()
}

// hasOwnPorts reports whether the replica shares its ports and its resolver with nobody.
func (r *replica) hasOwnPorts() bool {
	_, private := r.host.(network.PrivateHost)
	return private
}

func (r *replica) start() error {
	r.starting.Lock()
	defer r.starting.Unlock()
	r.down = false
	return r.begin(0)
}

// restart is start for a replica that nothing keeps down.
func (r *replica) restart(exits int) error {
	r.starting.Lock()
	defer r.starting.Unlock()
	if r.down {
		return nil
	}
	return r.begin(exits)
}

// begin starts an incarnation, unless one is alive. exits counts those before it
// that ended by themselves in quick succession. The caller holds starting.
func (r *replica) begin(exits int) (err error) {
	previous := r.current.Load()
	if previous.alive() || r.ctx.Err() != nil {
		return nil
	}
	if previous != nil && len(r.replicas) == 1 {
		r.expireLeases()
	}
	i := &incarnation{
		began:   history.Entry{Seq: len(r.options.History.Entries()), At: time.Now()},
		serving: make(chan struct{}), webhookErr: make(chan error, 1), ended: make(chan struct{}),
	}
	// No request of the new incarnation may be recorded before its start is.
	r.options.History.Append(history.Entry{Process: &history.Process{Party: r.party, Phase: history.Began}})
	var reap reaper
	switch {
	case r.function != nil:
		i.Container, reap = r.startFunc()
	case r.spec.InContainer():
		i.Container, reap, err = r.startContainer()
	default:
		i.Container, reap, err = r.startProcess()
	}
	if err != nil {
		return r.inconclusive(fmt.Sprintf("%s: %v", r.party, err))
	}
	i.running = time.Now()
	r.current.Store(i)
	release := r.host.Adopt(i.PID())
	r.background.Go(func() {
		<-i.Done()
		stuck := reap()
		release()
		r.afterExit(i, i.ExitCode(), stuck, exits)
	})
	if r.counters != nil {
		r.background.Go(func() { r.keepReadingCounters(i) })
	}
	if r.spec.Webhook != nil {
		r.background.Go(func() { r.probeWebhook(i) })
	}
	return nil
}

// expectExit marks the current incarnation as one that the harness is ending, and
// returns it, or nil if none is alive.
func (r *replica) expectExit(down bool) *incarnation {
	r.starting.Lock()
	defer r.starting.Unlock()
	r.down = r.down || down
	i := r.current.Load()
	if !i.alive() {
		return nil
	}
	i.requested.Store(true)
	return i
}

// halt kills an incarnation, and returns once it can no longer act on the API.
// That is true of a function before it has returned.
func (r *replica) halt(i *incarnation) {
	// A signal fails only for a container that has ended.
	if r.counters != nil {
		_ = i.Freeze()
		r.readCounters(i)
	}
	_ = i.Kill()
	if r.function == nil {
		<-i.Done()
	}
}

func (r *replica) kill(down bool) error {
	i := r.expectExit(down || !r.spec.Restart)
	if i == nil {
		return nil
	}
	r.halt(i)
	<-i.ended
	if i.failure != nil {
		return i.failure
	}
	return r.restart(0)
}

// crash is kill for a fault in the proxy. The request that it is called from
// keeps a function from returning, so it does not wait for that.
func (r *replica) crash() {
	if i := r.expectExit(!r.spec.Restart); i != nil {
		r.halt(i)
	}
}

func (r *replica) stop(ctx context.Context) error {
	i := r.expectExit(true)
	if i == nil {
		return nil
	}
	r.readCounters(i)
	// A signal fails only for a container that has ended.
	_, _ = i.Terminate(), i.Resume()
	select {
	case <-i.ended:
	case <-ctx.Done():
	case <-time.After(r.grace):
		r.note("it has not ended %s after SIGTERM, so it is killed", r.grace)
	}
	r.halt(i)
	<-i.ended
	return i.failure
}

// retire ends a replica for good.
func (r *replica) retire() {
	if i := r.expectExit(true); i != nil {
		r.halt(i)
	}
}

func (r *replica) setFrozen(frozen bool) error {
	if r.function != nil {
		return source.Position{}.Errorf("%s is a func, and only a process can be frozen; use `partition`, or run it with `go`", r.party)
	}
	if frozen && r.current.Load() != nil {
		// One that is between two lives would otherwise come back unfrozen.
		if err := r.restart(0); err != nil {
			return err
		}
	}
	switch i := r.current.Load(); {
	case !i.alive():
		return nil
	case frozen:
		return i.Freeze()
	default:
		return i.Resume()
	}
}

// note adds a line of the harness's own to the replica's log.
func (r *replica) note(format string, args ...any) {
	fmt.Fprintf(r.options.Logs.Writer(r.party.String()), notePrefix+format+"\n", args...)
}

const notePrefix = "seatrial: "

// IsNote tells a line that the harness added to a replica's log from what the replica wrote.
func IsNote(line logbook.Line) bool { return strings.HasPrefix(line.Text, notePrefix) }
