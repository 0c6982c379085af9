package launcher

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/launcher/rebind"
	"github.com/seatrial/seatrial/internal/runtime/cri"
)

// kubeconfigWord, in an argument, stands for the path of the replica's kubeconfig.
const kubeconfigWord = "$(KUBECONFIG)"

func (r *replica) startProcess() (cri.Container, reaper, error) {
	log := r.options.Logs.Writer(r.party.String())
	spec := proc.Spec{Path: r.program, Dir: r.spec.Dir, Stdout: log, Stderr: log}
	if len(r.spec.Command) > 0 {
		spec.Args = r.spec.Command[1:]
	}
	spec.Args, spec.Env = slices.Concat(spec.Args, r.arguments()), r.environment().Pairs()
	for at, arg := range spec.Args {
		spec.Args[at] = strings.ReplaceAll(arg, kubeconfigWord, r.kubeconfig())
	}
	if r.box != nil {
		spec = r.box.Wrap(spec)
	}

	var started *proc.Process
	var err error
	unsupervise := func() {}
	if start := func() { started, err = r.host.Start(spec) }; r.hasOwnPorts() {
		start()
	} else {
		unsupervise = rebind.Supervise(r.ports.place, start)
	}
	if err != nil {
		unsupervise()
		return nil, nil, explainStart(err)
	}
	return cri.FromProcess(started), func() error {
		unsupervise()
		return nil
	}, nil
}

// explainStart gives the likely cause of the kernel's two misleading answers.
func explainStart(err error) error {
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%w (a script needs a #! line, and a binary must be built for this machine)", err)
	case errors.Is(err, syscall.ENOENT):
		return fmt.Errorf("%w (the interpreter in its #! line is missing, or that line ends in a carriage return)", err)
	}
	return err
}

// explainMissing says what to write instead of a `command` that names no program.
func explainMissing(err error) error {
	switch {
	case errors.Is(err, proc.ErrNoFile):
		return fmt.Errorf("%w; build it first, or name its main package with `go`", err)
	case errors.Is(err, proc.ErrDirectory):
		return fmt.Errorf("%w; to build a Go package, name it with `go`", err)
	}
	return err
}
