// Package cri is the boundary between whatever runs a program and those who ask
// for that: the simulated kubelet and the launcher.
package cri

import (
	"context"
	"io"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/network"
)

// Runtime starts containers of one sort.
type Runtime interface {
	// Start returns once the container is running, which is before it is ready.
	// ctx bounds the start alone.
	Start(ctx context.Context, spec Spec) (Container, error)
}

// Spec is a container with every reference to the API resolved.
type Spec struct {
	Namespace, Pod, Name string
	Image                string
	// Container is as the pod has it, for its ports and security context. Security is the pod's, or nil.
	Container *corev1.Container
	Security  *corev1.PodSecurityContext
	// Host is the pod's place in the network, and Hostname its name there.
	Host     network.Host
	Hostname string
	// Command and Args have had $(VAR) expanded.
	Command, Args []string
	// Env holds NAME=value pairs.
	Env        []string
	WorkingDir string
	Mounts     Mounts
	// PodIP is the address that others dial.
	PodIP netip.Addr
	// BindIP is the address on which the container's servers listen, at the
	// container's own port numbers. It is PodIP unless the network relays.
	BindIP netip.Addr
	// Scratch is a directory that lasts as long as this start of the container.
	Scratch string
	// Input is standard input, or nil for none.
	Input io.Reader
	// Output takes standard output and standard error.
	Output io.Writer
}

// TerminationLog is the file in Scratch that stands at a container's terminationMessagePath.
const TerminationLog = "termination-log"

// ErrImagePull is the Reason of a Refusal for want of an image.
const ErrImagePull = "ErrImagePull"

// Refusal is a failure to start that a cluster would have too. It shows in the
// pod's status, and the run goes on.
type Refusal struct {
	// Reason is the kubelet's word for it.
	Reason string
	Cause  error
}

func (r *Refusal) Error() string { return r.Cause.Error() }
func (r *Refusal) Unwrap() error { return r.Cause }

// Unavailable is a failure that a cluster would not have: what stands in for the
// image cannot do what is asked, such as run one of the image's programs.
type Unavailable struct{ Cause error }

func (u Unavailable) Error() string { return u.Cause.Error() }
func (u Unavailable) Unwrap() error { return u.Cause }

// Container is one start of a container.
type Container interface {
	// PID leads the container's process group on the host; 0 if it has no process.
	PID() int
	// Ready is closed once the container is ready, as far as its runtime knows. The kubelet runs the probes.
	Ready() <-chan struct{}
	// Done is closed once it has exited and its resources are released.
	Done() <-chan struct{}
	// ExitCode is valid after Done.
	ExitCode() int
	// Terminate asks it to stop, as SIGTERM does, and does not wait.
	Terminate() error
	// Kill ends it, as SIGKILL does, even when frozen, and does not wait.
	Kill() error
	// Freeze returns once it has stopped running.
	Freeze() error
	Resume() error
	// Exec runs a command in it and returns the command's exit code.
	Exec(ctx context.Context, command []string, streams Streams) (int, error)
}

// Family is a [Container] whose processes are the host's.
type Family interface {
	// Processes lists the IDs of those that live.
	Processes() []int
}

// Streams are the standard streams of an Exec. Any may be nil.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}
