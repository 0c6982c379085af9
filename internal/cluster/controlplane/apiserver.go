package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// stopGrace is several times what the API server takes to drain its requests.
const stopGrace = 10 * time.Second

// APIServer is the plane's kube-apiserver. Its address, its credentials and all
// objects outlast a restart.
type APIServer struct {
	plane *Plane
	child child
	// away is set from when a fault ends or freezes it until that is undone.
	away atomic.Bool
}

func (s *APIServer) configure(port int, serviceRange netip.Prefix) {
	files := s.plane.credentials
	// Most of what it allocates as it starts stays, so collecting less often saves much and costs little.
	s.child.env = []string{"GOGC=200"}
	s.child.args = []string{
		"--etcd-servers=" + s.plane.etcd.endpoint(),
		"--storage-media-type=application/json",
		"--etcd-compaction-interval=0",
		"--etcd-count-metric-poll-period=0",
		"--etcd-db-metric-poll-interval=0",

		"--bind-address=127.0.0.1",
		"--secure-port=" + strconv.Itoa(port),
		// Left to choose an address, it needs a default route; and it may not publish this one.
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=" + serviceRange.String(),

		"--cert-dir=" + files.dir,
		"--tls-cert-file=" + files.path(servingCertFile),
		"--tls-private-key-file=" + files.path(servingKeyFile),
		"--client-ca-file=" + files.path(authorityFile),
		"--token-auth-file=" + files.path(tokensFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file=" + files.path(accountKeyFile),
		"--service-account-signing-key-file=" + files.path(accountKeyFile),
		"--kubelet-client-certificate=" + files.path(kubeletCertFile),
		"--kubelet-client-key=" + files.path(kubeletKeyFile),
		"--kubelet-preferred-address-types=InternalIP",
		"--allow-privileged=true",
		// No controller here would lift the taint that it puts on a new node.
		"--disable-admission-plugins=TaintNodesByCondition",

		// No run may be throttled for what another does.
		"--enable-priority-and-fairness=false",
		"--max-requests-inflight=0",
		"--max-mutating-requests-inflight=0",
		// Otherwise one open watch holds up a graceful stop for a minute.
		"--shutdown-watch-termination-grace-period=1s",
		"--shutdown-send-retry-after=true",
		"--profiling=false",
	}
}

// egressSelection covers nodes, pods and Services, and as "controlplane" the webhooks that are given by URL.
const egressSelection = `{"apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration", "egressSelections": [
	{"name": "cluster", "connection": {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": %[1]q}}}},
	{"name": "controlplane", "connection": {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": %[1]q}}}}]}`

func (s *APIServer) useTunnel(socket string) error {
	if socket == "" {
		return nil
	}
	file := s.plane.credentials.path("egress.json")
	s.child.args = append(s.child.args, "--egress-selector-config-file="+file)
	return os.WriteFile(file, fmt.Appendf(nil, egressSelection, socket), 0o600)
}

// lateChecks pass more than a second after the rest, most of which they spend asleep.
var lateChecks = []string{"poststarthook/rbac/bootstrap-roles", "poststarthook/scheduling/bootstrap-system-priority-classes"}

// awaitReady waits for all of the API server's checks but the given ones.
func (s *APIServer) awaitReady(ctx context.Context, except ...string) error {
	err := poll(ctx, func() error {
		request := s.plane.core.RESTClient().Get().AbsPath("/readyz").MaxRetries(0)
		for _, check := range except {
			request.Param("exclude", check)
		}
		return request.Do(ctx).Error()
	})
	if err != nil {
		return fmt.Errorf("wait for the API server: %w", err)
	}
	return nil
}

// Kill ends it as SIGKILL does. It stays down until Start.
func (s *APIServer) Kill() { s.end((*proc.Process).Kill) }

// Stop ends it gracefully. It stays down until Start.
func (s *APIServer) Stop() { s.end(func(p *proc.Process) { p.Stop(stopGrace) }) }

// end takes the controller manager down too. One that is still starting would give
// up, and the informers of one that is not would back off for up to half a minute.
func (s *APIServer) end(by func(*proc.Process)) {
	s.away.Store(true)
	s.plane.manager.child.kill()
	s.child.end(by)
}

// Start returns once it is ready and the built-in controllers are at work again.
// It does nothing to one that is running.
func (s *APIServer) Start(ctx context.Context) error {
	if s.child.current() != nil {
		return nil
	}
	ctx, cancel := s.plane.bound(ctx)
	defer cancel()
	if err := s.child.start(); err != nil {
		return err
	}
	if err := s.awaitReady(ctx); err != nil {
		s.child.kill()
		return err
	}
	if err := s.plane.manager.child.start(); err != nil {
		return err
	}
	s.away.Store(false)
	return s.plane.manager.awaitCollector(ctx)
}

// Freeze returns once it has stopped running, with its connections still open.
func (s *APIServer) Freeze() error {
	process := s.child.current()
	if process == nil {
		return errors.New("the API server is not running")
	}
	s.away.Store(true)
	process.Freeze()
	return nil
}

// Resume undoes Freeze. One that has been killed meanwhile needs no resuming.
func (s *APIServer) Resume() error {
	if process := s.child.current(); process != nil {
		process.Resume()
		s.away.Store(false)
	}
	return nil
}
