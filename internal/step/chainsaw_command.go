package step

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/chainsaw/pkg/engine/bindings"
	"github.com/kyverno/chainsaw/pkg/engine/checks"
	"github.com/kyverno/chainsaw/pkg/engine/kubectl"
	"github.com/kyverno/chainsaw/pkg/utils/env"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// waitSlack is how much longer than its timeout Chainsaw leaves `kubectl wait`, so that it says what it missed.
const waitSlack = 30 * time.Second

// command is `script`, `command`, and the operations for which Chainsaw runs kubectl.
func (op *chainsawOp) command(ctx context.Context) error {
	shell, variables, err := op.env.suiteShell(op.env.Objects.namespace)
	if err != nil {
		return err
	}
	if err := op.addVariables(ctx, variables); err != nil {
		return err
	}
	words, err := op.words(ctx)
	if err != nil {
		return invalidf("%w", err)
	}
	if op.Script == nil {
		words = append(words[:1], env.Expand(variables, words[1:]...)...)
	}
	dir, within := op.Options.WorkDir, op.within
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(op.action.Dir, dir)
	}
	if op.Wait != nil {
		within += waitSlack
	}
	started, err := op.env.startSuiteCommand(ctx, shell, words, dir, variables)
	if err != nil {
		return err
	}
	how, expired, err := started.failure(ctx, within)
	if err != nil {
		return err
	}

	var failure error
	if how != "" {
		failure = errors.New(how)
	}
	result := bind(bind(op.withError(failure), "stdout", started.stdout.String()), "stderr", started.stderr.String())
	if check := op.Options.Check; check != nil && !check.IsNil() {
		mismatches, err := checks.Check(ctx, op.Compilers(), nil, result, check)
		switch {
		case err != nil:
			return violated("an expression of its check has no value", append([]string{err.Error()}, started.end()...)...)
		case len(mismatches) > 0 && expired:
			return started.failed(how, expired, within)
		case len(mismatches) > 0:
			return violated("its check does not hold", append(describeMismatches(mismatches), started.end()...)...)
		}
	} else if failure != nil {
		return started.failed(how, expired, within)
	}
	return op.keepOutputs(ctx, result, nil)
}

// addVariables adds those of `env` that the run does not set itself.
func (op *chainsawOp) addVariables(ctx context.Context, variables map[string]string) error {
	for _, binding := range op.Options.Env {
		name, value, err := bindings.ResolveBinding(ctx, op.Compilers(), op.bindings, nil, binding)
		text, isText := value.(string)
		switch {
		case err != nil:
			return invalidf("env %s: %w", binding.Name, err)
		case !isText:
			return invalidf("env %s: want text, got %v", name, value)
		case name != "NAMESPACE" && name != "KUBECONFIG":
			variables[name] = text
		}
	}
	return nil
}

// words gives the program and its arguments.
func (op *chainsawOp) words(ctx context.Context) ([]string, error) {
	if len(op.Commands) > 0 {
		return op.CommandLine(), nil
	}
	client, err := op.env.test.client()
	if err != nil {
		return nil, err
	}
	var args []string
	switch compilers := op.Compilers(); {
	case op.Get != nil:
		_, args, err = kubectl.Get(ctx, compilers, client, op.bindings, op.Get)
	case op.Describe != nil:
		_, args, err = kubectl.Describe(ctx, compilers, client, op.bindings, op.Describe)
	case op.PodLogs != nil:
		_, args, err = kubectl.Logs(ctx, compilers, op.bindings, op.PodLogs)
	case op.Proxy != nil:
		_, args, err = kubectl.Proxy(ctx, compilers, client, op.bindings, op.Proxy)
	case op.Events != nil:
		events := v1alpha1.ActionObject{ObjectType: v1alpha1.ObjectType{APIVersion: "v1", Kind: "Event"}, ActionObjectSelector: op.Events.ActionObjectSelector}
		_, args, err = kubectl.Get(ctx, compilers, client, op.bindings, &v1alpha1.Get{ActionFormat: op.Events.ActionFormat, ActionObject: events})
	default:
		wait := *op.Wait
		wait.Timeout = &metav1.Duration{Duration: op.within}
		// The library lacks `creation`, whose command line differs from that of `deletion` by a word.
		creation := op.Options.For.Creation != nil
		if creation {
			wait.Deletion = &v1alpha1.WaitForDeletion{}
		}
		if _, args, err = kubectl.Wait(ctx, compilers, client, op.bindings, &wait); err == nil && creation {
			args[slices.Index(args, "--for=delete")] = "--for=create"
		}
	}
	return append([]string{"kubectl"}, args...), err
}
