package step

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/step/script"
)

// maxOutput is as much of each of a command's streams as is kept for `stdout` to match.
const maxOutput = 16 << 20

// Shell is the place of `run` steps in the run's network.
type Shell struct {
	Host network.Host
	// Path is where programs are looked for.
	Path string
	// Kubeconfig is the file that Environment names.
	Kubeconfig string
	// Scratch is a directory that goes with the run.
	Scratch string
	// Environment leads a command to the run's cluster, and to no other.
	Environment func() []string
}

// runCommand is `run`.
func runCommand(ctx context.Context, env *Env, _ *Step, action *scenario.Run) error {
	shell, err := env.Shell()
	if err != nil {
		return err
	}
	args, earlyFailure, err := argumentsOf(action, shell)
	if err != nil {
		return err
	}
	started, err := env.startCommand(ctx, shell, proc.Spec{Path: action.Command[0], Args: args, Dir: action.Dir})
	if err != nil {
		return err
	}
	within := env.Objects.within(action.Within)
	code, err := started.wait(ctx, within)
	output := started.end()
	switch {
	case errors.Is(err, errExpired):
		return violated(fmt.Sprintf("did not end within %s", within), output...)
	case err != nil:
		return err
	case code != 0 && earlyFailure() != "":
		return violated(earlyFailure(), output...)
	case code != action.ExitCode:
		return violated(fmt.Sprintf("exit code: want %d, got %d", action.ExitCode, code), output...)
	case action.Stdout != nil && !matchesOutput(action, started.stdout.String()):
		return violated(fmt.Sprintf("stdout does not match /%s/", action.Stdout), output...)
	}
	return nil
}

// startedCommand is a command in the run's network, and what it has printed.
type startedCommand struct {
	process        *proc.Process
	stdout, stderr boundedBuffer
	flushLog       func()
}

// startCommand looks spec.Path up, and adds spec.Env to the shell's environment.
func (e *Env) startCommand(ctx context.Context, shell Shell, spec proc.Spec) (_ *startedCommand, err error) {
	if err := e.Parties.tenant.RouteServices(ctx); err != nil {
		return nil, err
	}
	if spec.Path, err = proc.LookPath(spec.Path, spec.Dir, shell.Path); err != nil {
		return nil, err
	}
	log := e.Logs.Writer(history.Commands.String())
	c := &startedCommand{flushLog: log.Flush}
	spec.Env, spec.Stdout, spec.Stderr = append(shell.Environment(), spec.Env...), io.MultiWriter(&c.stdout, log), io.MultiWriter(&c.stderr, log)
	c.process, err = shell.Host.Start(spec)
	return c, err
}

// wait gives the exit code. Once the time is up, it kills the command and returns errExpired.
func (c *startedCommand) wait(ctx context.Context, within time.Duration) (int, error) {
	defer c.flushLog()
	ctx, cancel := context.WithTimeoutCause(ctx, within, errExpired)
	defer cancel()
	return c.process.Wait(ctx)
}

// end gives the last lines of both streams.
func (c *startedCommand) end() []string {
	return append(c.stdout.end("stdout"), c.stderr.end("stderr")...)
}

// argumentsOf gives a command's, and a function that names what ended a script before its time.
func argumentsOf(action *scenario.Run, shell Shell) (args []string, earlyFailure func() string, err error) {
	if !action.Script {
		return action.Command[1:], func() string { return "" }, nil
	}
	dir, err := os.MkdirTemp(shell.Scratch, "script-")
	if err != nil {
		return nil, nil, err
	}
	strict, err := script.New(action.Command[2], dir)
	if err != nil {
		return nil, nil, invalidf("%w", err)
	}
	return []string{"-c", strict.String()}, strict.EarlyFailure, nil
}

// matchesOutput lets $ match before the final line break, as people expect it to.
func matchesOutput(action *scenario.Run, stdout string) bool {
	return action.Stdout.MatchString(stdout) || action.Stdout.MatchString(strings.TrimSuffix(stdout, "\n"))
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
