package runner

import (
	"path/filepath"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/step"
)

// attachShell gives `run` steps a place in the run's network, and a proxy there.
func (r *Run) attachShell() (step.Shell, error) {
	host, err := r.fabric.Attach(history.Commands, nil)
	if err != nil {
		return step.Shell{}, err
	}
	r.atClose(infallible(host.Close))
	kubeconfig := filepath.Join(r.dir, "kubeconfig-run")
	_, err = r.startFaultFreeProxy(host.Listen, kubeconfig)
	return step.Shell{Host: host, Kubeconfig: kubeconfig, Path: r.cluster.path, Scratch: r.dir, Environment: func() []string { return r.commandEnvironment(kubeconfig) }}, err
}

// commandEnvironment leads a command to the run's cluster, and to no other.
func (r *Run) commandEnvironment(kubeconfig string) []string {
	return append(proc.Environ(),
		"PATH="+r.cluster.path,
		"KUBECONFIG="+kubeconfig,
		"KUBECACHEDIR="+filepath.Join(r.dir, "kubectl-cache"),
		"KUBERC=off",
		"SEATRIAL_NAMESPACE="+r.namespace,
	)
}
