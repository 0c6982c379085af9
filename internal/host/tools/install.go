package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// installer is one way to fill a prefix with a suite's programs.
type installer struct {
	name string
	fill func(ctx context.Context, prefix string) error
}

// NoInstallerError is about a missing program that this machine has no means to install, so that none was tried.
type NoInstallerError struct{ error }

func (e *NoInstallerError) Unwrap() error { return e.error }

func (o Options) install(ctx context.Context, program Program, version string) (string, error) {
	s := program.suite()
	cache, unlock, err := o.lockCache(ctx, s)
	if err != nil {
		return "", missing(ctx, program, version, []error{err})
	}
	defer unlock()
	if found := cached(program, version); found.Path != "" {
		return found.Path, nil
	}

	prefix := filepath.Join(cache, s.name+"-"+version)
	installers, failures := o.installers(s, version)
	if len(installers) == 0 {
		return "", &NoInstallerError{missing(ctx, program, version, failures)}
	}
	for _, way := range installers {
		o.progress("installing %s %s from %s into %s", s.title, version, way.name, prefix)
		began := time.Now()
		// What is there is the remains of an install that was interrupted or damaged.
		err := proc.RemoveAll(prefix)
		if err == nil {
			err = way.fill(ctx, prefix)
		}
		if err == nil {
			err = s.accept(ctx, prefix, version)
		}
		if err == nil {
			o.progress("installed %s %s in %s", s.title, version, time.Since(began).Round(time.Second))
			return program.under(prefix), nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", way.name, errors.Join(err, proc.RemoveAll(prefix))))
		if ctx.Err() != nil {
			break
		}
	}
	return "", missing(ctx, program, version, failures)
}

// installers lists the ways to try, and why there are no more.
func (o Options) installers(s *suite, version string) (ways []installer, absent []error) {
	name, conda := findConda()
	switch {
	case !here.condaBuilds(s):
		absent = append(absent, fmt.Errorf("conda-forge: it builds no %s for %s", s.title, here))
	case conda == "":
		absent = append(absent, errors.New("conda-forge: none of micromamba, mamba and conda is on PATH"))
	}
	// It is worth a try even so: an Intel program on Apple silicon may have a native conda.
	if conda != "" {
		ways = append(ways, installer{"conda-forge with " + name, func(ctx context.Context, prefix string) error {
			args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
			for _, name := range s.packages {
				args = append(args, name+"="+version)
			}
			_, err := proc.Output(ctx, proc.Spec{Path: conda, Args: args, Env: os.Environ()})
			return err
		}})
	}
	switch {
	case s == helm:
		if way, err := helmByGo(); err != nil {
			absent = append(absent, err)
		} else {
			ways = append(ways, way)
		}
	case s != kubernetes:
	case !here.canDownload():
		absent = append(absent, fmt.Errorf("%s: it has servers for Linux only", projectSite))
	default:
		ways = append(ways, installer{releaseSite(), func(ctx context.Context, prefix string) error {
			return o.downloadRelease(ctx, prefix, version)
		}})
		if !here.condaBuilds(s) {
			slices.Reverse(ways)
		}
	}
	if s == kubernetes {
		if way, err := o.kubernetesByGo(version); err != nil {
			absent = append(absent, err)
		} else {
			ways = append(ways, way)
		}
	}
	return ways, absent
}

// findConda returns an empty path if no package manager for conda-forge is on PATH.
func findConda() (name, path string) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return name, path
		}
	}
	return "", ""
}

// lockCache keeps other processes, and other goroutines, from installing the same suite.
func (o Options) lockCache(ctx context.Context, s *suite) (cache string, unlock func(), err error) {
	if cache, err = CacheDir(); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", nil, fmt.Errorf("make the cache directory: %w", err)
	}
	lock := flock.New(filepath.Join(cache, s.name+".lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		o.progress("waiting for another install of %s", s.title)
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return "", nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return cache, func() { lock.Close() }, nil
}

func (o Options) progress(format string, args ...any) {
	if o.Progress != nil {
		fmt.Fprintf(o.Progress, format+"\n", args...)
	}
}

// missing is the one message for a program that could be neither found nor installed.
func missing(ctx context.Context, program Program, version string, failures []error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("install %s %s: %w", program, version, context.Cause(ctx))
	}
	if _, passedOver := onPath(ctx, program); passedOver != nil {
		failures = append([]error{passedOver}, failures...)
	}
	var message strings.Builder
	fmt.Fprintf(&message, "%s %s was not found and could not be installed", program, version)
	for _, failure := range failures {
		message.WriteString("\n  " + strings.ReplaceAll(failure.Error(), "\n", "\n    "))
	}
	message.WriteString("\n" + here.advice(program))
	return errors.New(message.String())
}
