package userns

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// taskVariable holds the name of the task that a process is to run.
const taskVariable = "SEATRIAL_TASK"

// Task is a function that can be run as the root of a new user namespace.
type Task struct{ name string }

// NewTask must be called by the initialiser of a package-level variable. In a
// process that was started for the task it calls run and exits, so run may use
// only variables that it refers to directly or that belong to imported packages.
func NewTask(name string, run func(args []string) error) Task {
	if os.Getenv(taskVariable) == name {
		os.Exit(perform(run))
	}
	return Task{name}
}

// Env is the environment that makes this program run the task, for one who starts it in a user namespace that exists already.
func (t Task) Env() []string { return []string{taskVariable + "=" + t.name} }

// perform returns the exit status of a task's process.
func perform(run func(args []string) error) int {
	err := awaitMapping()
	if err == nil {
		err = run(os.Args[1:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// Options say how a task's process starts.
type Options struct {
	Args []string
	// Stdin and Stderr may be nil.
	Stdin  io.Reader
	Stderr io.Writer
	// Namespaces are the CLONE_NEW flags of further namespaces for it.
	Namespaces uintptr
}

// Run runs the task to its end, or kills it when ctx ends. The text of the task's
// error is that of Run's. stdin may be nil.
func (t Task) Run(ctx context.Context, stdin io.Reader, args ...string) error {
	var said bytes.Buffer
	cmd, err := t.Start(Options{Args: args, Stdin: stdin, Stderr: &said})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	switch err := cmd.Wait(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case said.Len() > 0:
		return errors.New(strings.TrimSpace(said.String()))
	default:
		return fmt.Errorf("%s: %w", t.name, err)
	}
}

// Start starts the task, for which the caller must wait. The harness's watchdog
// knows nothing of it, so it has to end by itself when its input does.
func (t Task) Start(options Options) (*exec.Cmd, error) {
	cmd := exec.Command("/proc/self/exe", options.Args...)
	cmd.Args[0] = "seatrial-" + t.name
	cmd.Env, cmd.Dir = t.Env(), "/"
	cmd.Stdin, cmd.Stderr = options.Stdin, options.Stderr
	if err := start(cmd, options.Namespaces); err != nil {
		return nil, fmt.Errorf("make a user namespace: %w", err)
	}
	return cmd, nil
}
