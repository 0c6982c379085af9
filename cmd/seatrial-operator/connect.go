package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/seatrial/seatrial/controllers/supervisor"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=seatrial-system,resources=leases,verbs=get;create;update

// connect returns the configuration for the controllers, and the lease under which they run.
func connect(options *options) (*rest.Config, supervisor.Lease, error) {
	lease := options.lease
	// ~/.kube/config is left out: an operator takes over a cluster only when told which.
	source := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{
		ExplicitPath: options.kubeconfig,
		Precedence:   filepath.SplitList(os.Getenv(clientcmd.RecommendedConfigPathEnvVar)),
	}, &clientcmd.ConfigOverrides{})
	config, err := source.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, lease, errors.New("no cluster to connect to: outside a pod, give --kubeconfig or set KUBECONFIG")
	}
	if err != nil {
		return nil, lease, fmt.Errorf("load the kubeconfig: %w", err)
	}
	// The API server's priority and fairness does the limiting.
	config.QPS = -1

	if lease.Namespace == "" {
		if lease.Namespace, _, err = source.Namespace(); err != nil {
			return nil, lease, fmt.Errorf("find the namespace for the lease: %w", err)
		}
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, lease, fmt.Errorf("name this replica: %w", err)
	}
	lease.Identity = host + "_" + rand.Text()
	if lease.Client, err = coordinationv1.NewForConfig(config); err != nil {
		return nil, lease, fmt.Errorf("make the client for the lease: %w", err)
	}

	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return leaderOnly{next} })
	return config, lease, nil
}

// leaderOnly refuses the writes of a controller whose lease has run out, which
// one that wakes from a pause would otherwise send before it is cancelled.
type leaderOnly struct{ next http.RoundTripper }

func (l leaderOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return l.next.RoundTrip(request)
	}
	if err := supervisor.CheckLease(request.Context()); err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	return l.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the transport, to cancel requests and close connections.
func (l leaderOnly) WrappedRoundTripper() http.RoundTripper { return l.next }
