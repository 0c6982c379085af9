package runner

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/seatrial/seatrial/internal/apiproxy"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/node"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/step"
)

// proxyOptions give a party its view of the API, with every right.
func (r *Run) proxyOptions(party history.Party) apiproxy.Options {
	return apiproxy.Options{
		Party: party, Upstream: r.cluster.plane.Config(), Namespace: r.namespace, Narrow: !r.isolated,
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
	return r.startFaultFreeProxy(nil, filepath.Join(r.dir, "kubeconfig"))
}

// startFaultFreeProxy starts a proxy that no fault affects, and writes its kubeconfig.
func (r *Run) startFaultFreeProxy(listen func() (net.Listener, error), kubeconfig string) (*apiproxy.Proxy, error) {
	if r.closed() {
		return nil, errPassed
	}
	options := r.proxyOptions(history.Commands)
	options.Listen, options.Faults = listen, nil
	proxy, err := apiproxy.Start(options)
	if err != nil {
		return nil, err
	}
	r.atClose(proxy.Close)
	return proxy, proxy.WriteKubeconfig(kubeconfig)
}

func (r *Run) podName(pod history.Key) string { return step.PodName(r.namespace, pod) }

// podAPI starts the proxy of a pod's programs, with the rights of its service account.
func (r *Run) podAPI(pod *corev1.Pod, host network.Host) (*node.API, error) {
	name := r.podName(history.Key{Namespace: pod.Namespace, Name: pod.Name})
	options := r.proxyOptions(history.PodParty(name))
	options.Namespace, options.Listen = pod.Namespace, host.ListenForAPI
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
		return nil, err
	}
	path := filepath.Join(r.dir, "kubeconfig-"+string(pod.UID))
	if err := proxy.WriteKubeconfig(path); err != nil {
		return nil, errors.Join(err, proxy.Close())
	}
	return &node.API{
		Kubeconfig: path, Address: proxy.Address(), Authority: proxy.CA(), Admit: proxy.Admit,
		// The pod is gone, so nobody is left to hear of a connection that would not close.
		Release: func() { _ = proxy.Close() },
	}, nil
}
