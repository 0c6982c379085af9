package step

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster/kinds"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/suite"
)

// kuttlOp is a `kuttl` step while it runs.
type kuttlOp struct {
	*scenario.KUTTL
	env       *Env
	step      *Step
	namespace string
}

func newKUTTLOp(env *Env, s *Step, action *scenario.KUTTL) kuttlOp {
	k := kuttlOp{KUTTL: action, env: env, step: s, namespace: env.Objects.namespace}
	if action.Op.OfSuite {
		k.namespace = metav1.NamespaceDefault
	}
	return k
}

func runKUTTL(ctx context.Context, env *Env, s *Step, action *scenario.KUTTL) error {
	switch k, op := newKUTTLOp(env, s, action), action.Op; {
	case op.Command != nil:
		return k.command(ctx, *op.Command, k.Limit())
	case op.Apply != "":
		return errors.Join(k.apply(ctx), env.recordWrites(s))
	case op.Cleanup != nil:
		return k.cleanUp(ctx)
	case op.Assert == nil:
		return k.delete(ctx)
	default:
		err := k.assert(ctx, k.Limit())
		var collectors []func() error
		for _, collector := range op.Assert.Collectors {
			collectors = append(collectors, func() error { return k.command(ctx, suite.Command{Command: collector.CommandLine()}, k.Limit()) })
		}
		env.afterFailure(ctx, err, collectors...)
		return err
	}
}

// each calls do for the documents that it writes or deletes.
func (k kuttlOp) each(do func(subject) error) error {
	documents, _, err := k.Op.Documents(k.Dir)
	if err != nil {
		return err
	}
	for _, document := range documents {
		s, err := k.env.subjectOf(document, k.namespace)
		if err != nil {
			return err
		}
		if err := do(s); err != nil {
			return err
		}
	}
	return nil
}

func (k kuttlOp) apply(ctx context.Context) error {
	return k.each(func(s subject) error {
		_, err := k.env.writeUntil(ctx, suiteWrite{subject: s, verb: "apply"}, k.Limit(), func(outcome written) (bool, error) {
			if outcome.created && !k.Op.OfSuite {
				k.env.test.created = append(k.env.test.created, s.named(outcome.result.GetName()))
			}
			refusal := outcome.refusal
			raced := apierrors.IsConflict(refusal) || apierrors.IsAlreadyExists(refusal)
			return raced || isUnreachable(refusal) && !k.env.Faults.isEmpty(), refusal
		})
		return err
	})
}

func (k kuttlOp) delete(ctx context.Context) error {
	deletion := suiteDeletion{env: k.env, step: k.step, within: k.Limit()}
	if err := k.each(func(s subject) error { return deletion.begin(ctx, s) }); err != nil {
		return err
	}
	return deletion.await(ctx)
}

// cleanUp does not wait, as KUTTL does not: an object may be held by one that only its namespace would take along.
func (k kuttlOp) cleanUp(ctx context.Context) error {
	deletion := suiteDeletion{env: k.env, step: k.step, within: k.Limit()}
	for _, s := range slices.Backward(k.env.test.created) {
		if err := deletion.begin(ctx, s); err != nil {
			return err
		}
	}
	k.env.test.created = nil
	return nil
}

func (k kuttlOp) command(ctx context.Context, command suite.Command, within time.Duration) error {
	shell, variables, err := k.env.suiteShell(k.namespace)
	if err != nil {
		return err
	}
	if k.Bin != "" {
		// The run's kubectl stays first.
		first := filepath.SplitList(shell.Path)[0]
		shell.Path = first + string(filepath.ListSeparator) + k.Bin + shell.Path[len(first):]
		variables["PATH"] = shell.Path
	}
	words, err := command.Words(variables)
	if err != nil {
		return invalidf("%w", err)
	}
	started, err := k.env.startSuiteCommand(ctx, shell, words, k.Dir, variables)
	if err != nil {
		return err
	}
	if command.Background {
		// It lasts as long as the run, and KUTTL does not look at how it ends.
		k.env.Owner.Go(func() { _, _ = started.wait(k.env.Owner.Context(), math.MaxInt64) })
		return nil
	}
	how, expired, err := started.failure(ctx, within)
	if err != nil || how == "" || command.IgnoreFailure {
		return err
	}
	return started.failed(how, expired, within)
}

// assert waits for a revision at which all of a step's assertions hold.
func (k kuttlOp) assert(ctx context.Context, within time.Duration) error {
	wanted, unwanted, err := k.Op.Documents(k.Dir)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(within)
	return k.env.Objects.eventually(ctx, within, func(l *lookup) (unmet []string, err error) {
		for i, document := range slices.Concat(wanted, unwanted) {
			found, err := k.judge(ctx, l, document, i >= len(wanted))
			if err != nil {
				return nil, err
			}
			unmet = append(unmet, found...)
		}
		untrue, err := k.untrue(ctx, l)
		if err != nil {
			return nil, err
		}
		failed, err := k.failedCommands(ctx, l, max(time.Until(deadline), lastRound))
		return slices.Concat(unmet, untrue, failed), err
	})
}

// lastRound is the least time that an assertion's command gets, so that the failure shows its answer and not its being cut short.
const lastRound = 5 * time.Second

func (k kuttlOp) judge(ctx context.Context, l *lookup, document suite.Document, unwanted bool) ([]string, error) {
	s, err := k.env.subjectOf(document, k.namespace)
	if _, unknown := errors.AsType[*kinds.UnknownError](err); unknown {
		// The operator may yet define it.
		l.costly = true
		return []string{err.Error()}, nil
	} else if err != nil {
		return nil, err
	}
	return l.unmetBy(ctx, s, unwanted, func(object map[string]any) ([]string, error) { return suite.Subset("", document.Object, object), nil })
}

func (k kuttlOp) untrue(ctx context.Context, l *lookup) ([]string, error) {
	objects := map[string]any{}
	for _, ref := range k.Op.Assert.ResourceRefs {
		s, err := k.env.subjectOf(ref.Document(k.step.Position), k.namespace)
		if err != nil {
			return nil, err
		}
		found, err := l.find(ctx, s)
		if err != nil || len(found) == 0 {
			return []string{fmt.Sprintf("there is no %s", s.key)}, err
		}
		objects[ref.Ref] = found[0].Object
	}
	return k.Op.Assert.Untrue(objects), nil
}

// failedCommands runs an assertion's commands, up to the first that fails.
func (k kuttlOp) failedCommands(ctx context.Context, l *lookup, within time.Duration) ([]string, error) {
	for _, command := range k.Op.Assert.Commands {
		l.costly = true
		err := k.command(ctx, suite.Command{Command: command.Command, Script: command.Script, Namespaced: command.Namespaced}, within)
		if violation, failed := errors.AsType[*check.Violation](err); failed {
			return append([]string{"a command failed: " + violation.Message}, violation.Details...), nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, nil
}
