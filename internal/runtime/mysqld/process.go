package mysqld

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// startBare runs the server on the host, with its paths translated.
func (s *server) startBare(output io.Writer, initFile string) (cri.Container, error) {
	var args []string
	if initFile != "" {
		args = append(args, "--init-file="+initFile)
	}
	started, err := s.spec.Host.Start(s.command(output, args...))
	return cri.FromProcess(started), err
}

// ownFiles is where a container has the files that this package writes for its server.
const ownFiles = "/.seatrial"

// startContained runs the server as the first process of a container. The runtime
// builds the container's root where this package has made the image's directories.
func (s *server) startContained(ctx context.Context, runtime cri.Runtime, output io.Writer, initFile string) (cri.Container, error) {
	spec := s.spec
	mount := func(file string) string {
		inside := path.Join(ownFiles, filepath.Base(file))
		spec.Mounts = append(slices.Clip(spec.Mounts), cri.Mount{HostPath: file, Path: inside, ReadOnly: true})
		return inside
	}
	// The data directory was prepared by us, and we are the container's root.
	spec.Args = slices.Concat([]string{"--defaults-file=" + mount(filepath.Join(spec.Scratch, defaultsFile)), "--user=root"}, s.placedArgs(canonical, s.socketInside))
	if initFile != "" {
		spec.Args = append(spec.Args, "--init-file="+mount(initFile))
	}
	spec.Command, spec.Env, spec.Output = []string{s.installation.path}, s.serverEnv(), output
	spec.Container, spec.Security, spec.WorkingDir = &corev1.Container{}, nil, ""
	return runtime.Start(ctx, spec)
}

// runToEnd runs a program of the host's in the pod's network.
func (s *server) runToEnd(ctx context.Context, spec proc.Spec) (int, error) {
	started, err := s.spec.Host.Start(spec)
	if err != nil {
		return 0, err
	}
	return started.Wait(ctx)
}
