package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// helmGrace is how long after the step's limit Helm may take to say what it was waiting for.
const helmGrace = 5 * time.Second

func runHelm(ctx context.Context, env *Env, s *Step, action *scenario.Helm) error {
	shell, err := env.Shell()
	if err != nil {
		return err
	}
	spec, err := helmCommand(ctx, shell, action, env.Objects.namespace)
	if err != nil {
		return err
	}
	within := env.Objects.within(action.Within)
	spec.Args = append(spec.Args, "--timeout="+within.String())
	var failure error
	err = poll(ctx, within+helmGrace, func(ctx context.Context) (bool, error) {
		attempt := spec
		if failure != nil && action.Command == scenario.HelmInstall {
			attempt.Args = append(attempt.Args, "--replace")
		}
		cause, err := callHelm(ctx, env, shell, attempt)
		if failure = nil; cause == "" {
			return true, err
		}
		failure = errors.New(cause)
		// Like any other write, one that a fault kept from its webhook is sent again.
		return !webhookFailure.MatchString(cause) || env.Faults.isEmpty() || action.Rejected != nil && action.Rejected.MatchString(cause), nil
	})
	switch {
	case errors.Is(err, errExpired):
		return violated(fmt.Sprintf("Helm did not succeed within %s", within))
	case err != nil:
		return err
	case failure != nil && action.Rejected == nil:
		return violated("Helm failed", failure.Error())
	}
	if err := judgeRejection("the release", failure, action.Rejected); err != nil {
		return err
	}
	if env.Objects.isolated {
		err = env.Objects.kinds.Load()
	}
	return cmp.Or(err, env.Objects.disturb(s.revision))
}

func helmCommand(ctx context.Context, shell Shell, action *scenario.Helm, namespace string) (spec proc.Spec, err error) {
	chart := action.Chart
	if spec.Path, err = tools.Find(ctx, tools.Helm, chart.Tools); err != nil {
		return spec, err
	}
	dir, err := os.MkdirTemp(shell.Scratch, "helm-")
	if err != nil {
		return spec, err
	}
	spec.Env = manifest.HelmEnvironment(shell.Environment(), dir)
	spec.Args = []string{action.Command, chart.ReleaseName(), "--namespace=" + cmp.Or(chart.Namespace, namespace)}
	if action.Wait {
		spec.Args = append(spec.Args, "--wait")
	}
	if action.Command == scenario.HelmUninstall {
		return spec, nil
	}
	// Helm's records of the release are no outcome of a run: each attempt adds one.
	spec.Args = append(spec.Args, "--labels="+history.HarnessLabel+"=true")
	switch {
	case action.Command == scenario.HelmUpgrade:
		// Without this, an upgrade that gives no values keeps the release's, and one that gives any does not.
		spec.Args = append(spec.Args, "--reset-values")
	case chart.Namespace != "" && chart.Namespace != namespace:
		spec.Args = append(spec.Args, "--create-namespace")
	}
	source, err := chart.Arguments(dir)
	spec.Args = append(spec.Args, source...)
	return spec, err
}

// callHelm gives the cause for which Helm failed, if it did.
func callHelm(ctx context.Context, env *Env, shell Shell, spec proc.Spec) (cause string, err error) {
	var stderr boundedBuffer
	log := env.Logs.Writer(history.Commands.String())
	defer log.Flush()
	spec.Stdout, spec.Stderr = log, io.MultiWriter(&stderr, log)
	process, err := shell.Host.Start(spec)
	if err != nil {
		return "", err
	}
	code, err := process.Wait(ctx)
	if err != nil || code == 0 {
		return "", err
	}
	return manifest.HelmCause(stderr.String(), code), nil
}
