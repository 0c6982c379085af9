package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario"
)

// maxOutput is as much of each of a command's streams as is kept for `stdout` to match.
const maxOutput = 16 << 20

// commandHost is the place of `run` steps in the run's network.
type commandHost struct {
	network.Host
	kubeconfig string
}

func (r *Run) attachCommands() (_ commandHost, err error) {
	c := commandHost{kubeconfig: filepath.Join(r.dir, "kubeconfig-run")}
	if c.Host, err = r.fabric.Attach(history.Commands, nil); err == nil {
		r.atClose(infallible(c.Close))
		_, err = r.startSoundProxy(c.Listen, c.kubeconfig)
	}
	return c, err
}

// command is `run`.
func (r *Run) command(ctx context.Context, action *scenario.Run) error {
	host, err := r.commands()
	if err != nil {
		return err
	}
	if err := r.tenant.RouteServices(ctx); err != nil {
		return err
	}
	program, err := proc.LookPath(action.Command[0], action.Dir, r.site.path)
	if err != nil {
		return err
	}
	var stdout, stderr boundedBuffer
	log := r.logs.Writer(history.Commands.String())
	defer log.Flush()
	within := r.within(action.Within)
	ctx, cancel := context.WithTimeoutCause(ctx, within, errExpired)
	defer cancel()
	process, err := host.Start(proc.Spec{
		Path: program, Args: action.Command[1:], Dir: action.Dir, Env: r.commandEnvironment(host.kubeconfig),
		Stdout: io.MultiWriter(&stdout, log), Stderr: io.MultiWriter(&stderr, log),
	})
	if err != nil {
		return err
	}
	code, err := process.Wait(ctx)
	output := append(stdout.end("stdout"), stderr.end("stderr")...)
	switch {
	case errors.Is(err, errExpired):
		return violated(fmt.Sprintf("did not end within %s", within), output...)
	case err != nil:
		return err
	case code != action.ExitCode:
		return violated(fmt.Sprintf("exit code: want %d, got %d", action.ExitCode, code), output...)
	case action.Stdout != nil && !matchesOutput(action, stdout.String()):
		return violated(fmt.Sprintf("stdout does not match /%s/", action.Stdout), output...)
	}
	return nil
}

// matchesOutput lets $ match before the final line break, as people expect it to.
func matchesOutput(action *scenario.Run, stdout string) bool {
	return action.Stdout.MatchString(stdout) || action.Stdout.MatchString(strings.TrimSuffix(stdout, "\n"))
}

// commandEnvironment leads a command to the run's cluster, and to no other.
func (r *Run) commandEnvironment(kubeconfig string) []string {
	return append(proc.Environ(),
		"PATH="+r.site.path,
		"KUBECONFIG="+kubeconfig,
		"KUBECACHEDIR="+filepath.Join(r.dir, "kubectl-cache"),
		"KUBERC=off",
		"SEATRIAL_NAMESPACE="+r.namespace,
	)
}

// boundedBuffer keeps the first maxOutput bytes.
type boundedBuffer struct{ kept strings.Builder }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.kept.Write(p[:min(len(p), maxOutput-b.kept.Len())])
	return len(p), nil
}

func (b *boundedBuffer) String() string { return b.kept.String() }

func (b *boundedBuffer) end(stream string) []string {
	const most = 10
	var lines []string
	for line := range strings.Lines(b.String()) {
		lines = append(lines[max(0, len(lines)-most+1):], stream+": "+strings.TrimRight(line, "\r\n"))
	}
	return lines
}
