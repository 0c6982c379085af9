package proc

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// keptOutput is how much of the end of a command's output Output holds on to.
const keptOutput = 16 << 10

// Run runs a process to its end and returns its exit code. If ctx ends first, the
// process is killed and the error is ctx's cause.
func Run(ctx context.Context, spec Spec) (int, error) {
	p, err := Start(spec)
	if err != nil {
		return 0, err
	}
	return p.Wait(ctx)
}

// Wait is Run for a process that has been started.
func (p *Process) Wait(ctx context.Context) (int, error) {
	select {
	case <-p.Done():
		return p.ExitCode(), nil
	case <-ctx.Done():
		p.Kill()
		return p.ExitCode(), context.Cause(ctx)
	}
}

// Output runs a process and returns the end of what it wrote to either stream.
// An exit code other than 0 is an error that quotes the output.
func Output(ctx context.Context, spec Spec) (string, error) {
	var output tail
	spec.Stdout, spec.Stderr = &output, &output
	code, err := Run(ctx, spec)
	text := strings.TrimSpace(string(output))
	if err == nil && code != 0 {
		err = fmt.Errorf("%s exited with status %d", filepath.Base(spec.Path), code)
		if text != "" {
			err = fmt.Errorf("%w:\n%s", err, text)
		}
	}
	return text, err
}

type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keptOutput):]
	return len(p), nil
}
