package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/node"
	"github.com/seatrial/seatrial/internal/scenario"
)

// proxyOptions give a party its view of the API, with every right.
func (r *Run) proxyOptions(party string) apiproxy.Options {
	return apiproxy.Options{
		Party: party, Upstream: r.site.plane.Config(), Namespace: r.namespace, Narrow: !r.isolated,
		Wrap:   func(inner net.Listener) net.Listener { return r.links.Listener(inner, party, scenario.KindAPIServer) },
		Faults: r.apiFaults, History: r.history, OnClusterWrite: r.refuseClusterWrite, Fail: r.abort,
	}
}

func (r *Run) refuseClusterWrite(request *history.Request) {
	where := "which has no namespace"
	if request.Namespace != "" {
		where = "in the namespace " + request.Namespace
	}
	r.abort(&check.Inconclusive{
		Message: fmt.Sprintf("%s tried to %s, %s, and this run shares its control plane; set `isolation: cluster`", request.Party, apiproxy.Describe(request), where),
		Details: []string{"the run's own namespace is ${{ ns }}"},
	})
}

// Kubeconfig returns the path of a kubeconfig for the run's namespace, which no fault affects.
func (r *Run) Kubeconfig() (string, error) {
	_, err := r.ownProxy()
	return filepath.Join(r.dir, "kubeconfig"), err
}

func (r *Run) startOwnProxy() (*apiproxy.Proxy, error) {
	if r.closed() {
		return nil, errPassed
	}
	options := r.proxyOptions(commandParty)
	options.Wrap, options.Faults = nil, nil
	proxy, err := apiproxy.Start(options)
	if err != nil {
		return nil, err
	}
	r.atClose(proxy.Close)
	return proxy, proxy.WriteKubeconfig(filepath.Join(r.dir, "kubeconfig"))
}

// podKubeconfig starts the proxy of a pod's processes, with the rights of its service account.
func (r *Run) podKubeconfig(_ context.Context, pod *corev1.Pod) (path string, release func(), err error) {
	name := r.podName(history.Key{Namespace: pod.Namespace, Name: pod.Name})
	options := r.proxyOptions("pod/" + name)
	options.Namespace = pod.Namespace
	options.Impersonate = apiproxy.User{
		Name:   serviceaccount.MakeUsername(pod.Namespace, cmp.Or(pod.Spec.ServiceAccountName, "default")),
		Groups: append(serviceaccount.MakeGroupNames(pod.Namespace), "system:authenticated"),
	}
	options.Crash = func() {
		if err := r.tenant.Kill(r.ctx, name, node.KillOptions{}); err != nil && !errors.Is(err, node.ErrNotRunning) {
			r.abort(fmt.Errorf("crash pod/%s: %w", name, err))
		}
	}
	proxy, err := apiproxy.Start(options)
	if err != nil {
		return "", nil, err
	}
	path = filepath.Join(r.dir, "kubeconfig-"+string(pod.UID))
	if err := proxy.WriteKubeconfig(path); err != nil {
		return "", nil, errors.Join(err, proxy.Close())
	}
	// The pod is gone, so nobody is left to hear of a connection that would not close.
	return path, func() { _ = proxy.Close() }, nil
}
