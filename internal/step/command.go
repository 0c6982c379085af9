package step

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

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
	if err := env.Parties.tenant.RouteServices(ctx); err != nil {
		return err
	}
	program, err := proc.LookPath(action.Command[0], action.Dir, shell.Path)
	if err != nil {
		return err
	}
	args, earlyFailure, err := argumentsOf(action, shell)
	if err != nil {
		return err
	}
	var stdout, stderr boundedBuffer
	log := env.Logs.Writer(history.Commands.String())
	defer log.Flush()
	within := env.Objects.within(action.Within)
	ctx, cancel := context.WithTimeoutCause(ctx, within, errExpired)
	defer cancel()
	process, err := shell.Host.Start(proc.Spec{
		Path: program, Args: args, Dir: action.Dir, Env: shell.Environment(),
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
	case code != 0 && earlyFailure() != "":
		return violated(earlyFailure(), output...)
	case code != action.ExitCode:
		return violated(fmt.Sprintf("exit code: want %d, got %d", action.ExitCode, code), output...)
	case action.Stdout != nil && !matchesOutput(action, stdout.String()):
		return violated(fmt.Sprintf("stdout does not match /%s/", action.Stdout), output...)
	}
	return nil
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
