package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/seatrial/seatrial/internal/launcher/rebind"
	"github.com/seatrial/seatrial/internal/proc"
)

// kubeconfigWord, in an argument, stands for the path of the replica's kubeconfig.
const kubeconfigWord = "$(KUBECONFIG)"

// process is a controller's program that is running.
type process struct {
	*proc.Process
	// unsupervise ends the review of its binds.
	unsupervise func()
}

func (r *replica) startProcess() (instance, error) {
	log := r.options.Logs.Writer(r.party)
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

	p := &process{}
	var err error
	p.unsupervise = rebind.Supervise(r.ports.place, func() { p.Process, err = proc.Start(spec) })
	if err != nil {
		p.unsupervise()
		return nil, explainStart(err)
	}
	return p, nil
}

func (p *process) pid() int { return p.PID() }

func (p *process) terminate() {
	p.Terminate()
	p.Resume()
}

func (p *process) kill() { p.Kill() }

func (p *process) wait() (int, error) {
	defer p.unsupervise()
	return p.ExitCode(), nil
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

// lookPath finds a program as a shell would that ran in dir with the given PATH.
func lookPath(name, dir, path string) (string, error) {
	if strings.ContainsRune(name, filepath.Separator) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		switch info, err := os.Stat(name); {
		case errors.Is(err, fs.ErrNotExist):
			return "", fmt.Errorf("there is no program %s; build it first, or name its main package with `go`", name)
		case err != nil:
			return "", err
		case info.IsDir():
			return "", fmt.Errorf("%s is a directory; to build a Go package, name it with `go`", name)
		}
		if _, err := exec.LookPath(name); err != nil {
			return "", fmt.Errorf("%s is not executable", name)
		}
		return name, nil
	}
	for _, entry := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(entry, name)); err == nil && filepath.IsAbs(found) {
			return found, nil
		}
	}
	if _, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
		return "", fmt.Errorf("there is no program %q beside seatrial or on PATH; for the one in %s, write ./%[1]s", name, dir)
	}
	return "", fmt.Errorf("there is no program %q beside seatrial or on PATH", name)
}
