package mysqld

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// Options configure the runtime.
type Options struct {
	// Tools says where to find mysqld, and which version.
	Tools tools.Options
	// Contain, if set, gives a runtime whose containers have a program of the host's.
	// The server then runs in one of those, with its volumes at their own paths.
	Contain func(programs ...string) cri.Runtime
}

// New returns the runtime. It looks for mysqld when the first container starts.
func New(options Options) cri.Runtime {
	return &runtime{options: options, finding: make(chan struct{}, 1)}
}

type runtime struct {
	options Options
	// finding is a lock on found that a cancelled start can give up waiting for.
	finding chan struct{}
	found   *installation
}

// refusal is a failure that the image would have too. It ends the container, not the run.
type refusal struct{ reason string }

func (r *refusal) Error() string { return r.reason }

func refuse(format string, args ...any) error {
	return &refusal{reason: fmt.Sprintf(format, args...)}
}

// Start does the entrypoint's work before it returns, so that the container has one process throughout.
func (r *runtime) Start(ctx context.Context, spec cri.Spec) (cri.Container, error) {
	if spec.Output == nil {
		spec.Output = io.Discard
	}
	started, err := r.start(ctx, spec)
	if refused := (*refusal)(nil); errors.As(err, &refused) && ctx.Err() == nil {
		fmt.Fprintf(spec.Output, "[ERROR] [Entrypoint]: %s\n", refused.reason)
		return exited{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("starting MySQL in pod/%s: %w", spec.Pod, err)
	}
	return started, nil
}

func (r *runtime) start(ctx context.Context, spec cri.Spec) (*container, error) {
	found, err := r.installation(ctx)
	if err != nil {
		return nil, err
	}
	s, err := newServer(found, spec)
	if err != nil {
		return nil, err
	}
	initFile, err := s.prepare(ctx)
	var started *container
	if err == nil {
		started, err = s.run(ctx, initFile, r.options.Contain)
	}
	if err != nil {
		s.release()
	}
	return started, err
}

func (r *runtime) installation(ctx context.Context) (*installation, error) {
	select {
	case r.finding <- struct{}{}:
		defer func() { <-r.finding }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	var err error
	if r.found == nil {
		r.found, err = findInstallation(ctx, r.options.Tools)
	}
	return r.found, err
}
