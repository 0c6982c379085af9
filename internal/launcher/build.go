package launcher

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/launcher/coverage"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Builder builds each Go package once. Its zero value is ready, and it is safe for concurrent use.
type Builder struct {
	mu     sync.Mutex
	builds map[target]*build
	dir    string
	remove func() error
}

// target is a main package, as the go command takes it when run in dir.
type target struct {
	dir, pattern string
	cover        bool
}

type build struct {
	// turn holds a token while someone is building, and guards the rest.
	turn    chan struct{}
	program string
	done    bool
	err     error
}

// Build returns the program of a main package. An import path is looked up from dir.
func (b *Builder) Build(ctx context.Context, pkg scenario.Path, dir string) (string, error) {
	return b.build(ctx, pkg, dir, false)
}

func (b *Builder) build(ctx context.Context, pkg scenario.Path, dir string, cover bool) (string, error) {
	t := target{cover: cover}
	t.dir, t.pattern = GoTarget(pkg.Path, dir)
	job, err := b.job(t, pkg.Path)
	if err != nil {
		return "", err
	}
	select {
	case job.turn <- struct{}{}:
		defer func() { <-job.turn }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if !job.done {
		job.err = compile(ctx, t, job.program)
		// A build that its run gave up on says nothing about the package.
		if job.done = ctx.Err() == nil; !job.done {
			return "", context.Cause(ctx)
		}
	}
	if job.err != nil {
		return "", &check.Inconclusive{Position: pkg.Position, Message: fmt.Sprintf("cannot build %s: %v", pkg.Path, job.err)}
	}
	return job.program, nil
}

// GoTarget says where to run the go command for a controller's `go`, and what to call the package there.
func GoTarget(pkg, workingDir string) (dir, pattern string) {
	if !filepath.IsAbs(pkg) {
		return workingDir, pkg
	}
	if info, err := os.Stat(pkg); err == nil && !info.IsDir() {
		return filepath.Dir(pkg), filepath.Base(pkg)
	}
	return pkg, "."
}

func (b *Builder) job(t target, path string) (_ *build, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.builds == nil {
		if b.dir, b.remove, err = proc.ProgramScratch(); err != nil {
			return nil, err
		}
		b.builds = map[target]*build{}
	}
	if b.builds[t] == nil {
		// client-go names the field manager after the program.
		name, _, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".go"), "@")
		b.builds[t] = &build{turn: make(chan struct{}, 1), program: filepath.Join(b.dir, strconv.Itoa(len(b.builds)), name)}
	}
	return b.builds[t], nil
}

// compile has `go run` hand the program over instead of running it. Unlike `go
// build`, that keeps it in the build cache, which spares the next command seconds of linking.
func compile(ctx context.Context, t target, program string) error {
	tool, err := exec.LookPath("go")
	if err != nil {
		return fmt.Errorf("install Go, or name a built program with `command`: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(program), 0o700); err != nil {
		return err
	}
	args := []string{"run", "-exec", `/bin/sh -c 'cp "$0" "$SEATRIAL_PROGRAM"'`, t.pattern}
	if t.cover {
		// `go run` leaves out the symbols that say where the counters are.
		args = slices.Concat([]string{"build", "-buildvcs=false", "-o", program}, coverage.BuildFlags, []string{t.pattern})
	}
	_, err = proc.Output(ctx, proc.Spec{
		Path: tool, Dir: t.dir, Args: args,
		Env: append(os.Environ(), "PWD="+t.dir, "SEATRIAL_PROGRAM="+program, "GOTMPDIR="+filepath.Dir(program)),
	})
	return err
}

// Close removes the programs. Any that is asked for again is built again.
func (b *Builder) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.builds == nil {
		return nil
	}
	b.builds = nil
	return b.remove()
}
