package launcher

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/projection"
)

// startContainer runs the container that the replica's pod describes, with the scenario's changes.
func (r *replica) startContainer() (cri.Container, reaper, error) {
	written, view := r.workload.container.DeepCopy(), r.view.Load()
	env := projection.Environment{"SEATRIAL_NAMESPACE": r.options.Namespace, "SEATRIAL_REPLICA": strconv.Itoa(r.index)}
	maps.Copy(env, r.podEnvironment())
	maps.Copy(env, r.ownEnvironment())
	spec := cri.Spec{
		Namespace: r.pod.Namespace, Pod: r.pod.Name, Name: written.Name, Image: cmp.Or(r.spec.Image, written.Image),
		Container: written, Security: r.pod.Spec.SecurityContext, Host: r.host, Hostname: r.box.Hostname,
		Command: view.env.ExpandAll(written.Command), Args: slices.Concat(r.spec.Subcommand, view.env.ExpandAll(written.Args), r.spec.Args),
		Env: env.Pairs(), WorkingDir: written.WorkingDir, Output: r.options.Logs.Writer(r.party.String()),
		// `${{ certDir }}` is a path of the machine's.
		Mounts: append(cri.Mounts{{HostPath: r.certDir(), Path: r.certDir()}}, r.mounts...),
	}
	var err error
	if spec.Scratch, err = os.MkdirTemp(r.dir, "container"); err != nil {
		return nil, nil, err
	}
	started, err := r.options.Containers.Start(r.ctx, spec)
	if err != nil {
		return nil, nil, errors.Join(err, proc.RemoveAll(spec.Scratch))
	}
	return started, func() error {
		// What resists goes with the run's directory, which reports it.
		_ = proc.RemoveAll(spec.Scratch)
		return nil
	}, nil
}
