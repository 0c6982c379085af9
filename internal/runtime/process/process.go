// Package process is the runtime of containers that a command of the host's stands in for.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/network"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/runtime/projection"
	"github.com/seatrial/seatrial/internal/scenario"
)

const (
	// bindVariable holds the address on which the process must listen.
	bindVariable = "SEATRIAL_BIND_IP"
	// rootVariable holds a directory in which each volume is at its mount path.
	rootVariable = "SEATRIAL_ROOT"
	// argsWord, as a word of a rule's command, stands for the container's args.
	argsWord = "$(SEATRIAL_ARGS)"
)

// Runtime starts one container.
type Runtime struct {
	// Rule has the command. Without one, the container's own runs on the host.
	Rule scenario.PodRule
	// Path and Kubeconfig are the process's PATH and KUBECONFIG.
	Path, Kubeconfig string
}

type container struct {
	cri.Process
	host network.Host
	view view
	env  projection.Environment
	dir  string
}

// Start implements [cri.Runtime].
func (r Runtime) Start(_ context.Context, spec cri.Spec) (cri.Container, error) {
	if err := supported(); err != nil {
		return nil, r.Rule.Position.Errorf("%w", err)
	}
	mounts := spec.Mounts
	if path := spec.Container.TerminationMessagePath; path != "" {
		mounts = append(slices.Clip(mounts), cri.Mount{HostPath: filepath.Join(spec.Scratch, cri.TerminationLog), Path: path})
	}
	view, err := newView(filepath.Join(spec.Scratch, "root"), mounts)
	if err != nil {
		return nil, err
	}
	c := &container{host: spec.Host, view: view, env: r.environment(spec, view)}
	if c.dir = r.Rule.Dir; c.dir == "" || len(r.Rule.Command) == 0 || view.translate(spec.WorkingDir) != spec.WorkingDir {
		if c.dir, err = view.directory(spec.WorkingDir); err != nil {
			return nil, err
		}
	}
	command, err := c.describe(r.command(spec, c.env))
	var started *proc.Process
	if err == nil {
		command.Stdin, command.Stdout, command.Stderr = spec.Input, spec.Output, spec.Output
		started, err = c.host.Start(command)
	}
	if err != nil {
		return nil, r.Rule.Position.Errorf("%w", err)
	}
	c.Process = cri.FromProcess(started)
	return c, nil
}

func (r Runtime) environment(spec cri.Spec, view view) projection.Environment {
	env := projection.Environment{"HOME": view.root}
	for _, pair := range spec.Env {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = view.translate(value)
	}
	// The image's directories are not here, so the host's must stay in reach.
	env["PATH"] = strings.Trim(r.Path+":"+env["PATH"], ":")
	env[bindVariable], env[rootVariable] = spec.BindIP.String(), view.root
	if _, own := env["KUBECONFIG"]; !own && r.Kubeconfig != "" {
		env["KUBECONFIG"] = r.Kubeconfig
	}
	return env
}

// command expands $(NAME) in a rule's command but leaves $$ alone: unlike a
// manifest's, it was written for the shell as it is.
func (r Runtime) command(spec cri.Spec, env projection.Environment) []string {
	if len(r.Rule.Command) == 0 {
		return slices.Concat(spec.Command, spec.Args)
	}
	var words []string
	for _, word := range r.Rule.Command {
		if word == argsWord {
			words = append(words, spec.Args...)
		} else {
			words = append(words, env.Expand(strings.ReplaceAll(word, "$$", "$$$$")))
		}
	}
	return words
}

// describe turns a command as the container would run it into one for the host.
func (c *container) describe(command []string) (proc.Spec, error) {
	if len(command) == 0 {
		return proc.Spec{}, errors.New("there is no command to run")
	}
	path, err := c.find(command[0])
	if err != nil {
		return proc.Spec{}, err
	}
	spec := proc.Spec{Path: path, Env: c.env.Pairs(), Dir: c.dir}
	for _, word := range command[1:] {
		spec.Args = append(spec.Args, c.view.translate(word))
	}
	return spec, nil
}

// find looks for a program in the container's volumes before the host.
func (c *container) find(program string) (string, error) {
	var candidates []string
	switch {
	case filepath.IsAbs(program):
		candidates = []string{c.view.translate(program), program}
	case strings.Contains(program, "/"):
		candidates = []string{filepath.Join(c.dir, program)}
	default:
		for _, dir := range filepath.SplitList(c.env["PATH"]) {
			candidates = append(candidates, filepath.Join(dir, program))
		}
	}
	for _, path := range candidates {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path, nil
		}
	}
	return "", fmt.Errorf("%q: executable file not found", program)
}

// Exec runs a command beside the process, with its environment and volumes. It
// is killed when the process exits.
func (c *container) Exec(ctx context.Context, command []string, streams cri.Streams) (int, error) {
	spec, err := c.describe(command)
	if err != nil {
		return 0, err
	}
	spec.Stdin, spec.Stdout, spec.Stderr = streams.In, streams.Out, streams.Err
	p, err := c.host.Start(spec)
	if err != nil {
		return 0, err
	}
	select {
	case <-p.Done():
	case <-c.Done():
		p.Kill()
	case <-ctx.Done():
		p.Kill()
	}
	return p.ExitCode(), ctx.Err()
}
