package step

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kyverno/chainsaw/pkg/apis"
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	chainsawclient "github.com/kyverno/chainsaw/pkg/client"
	"github.com/kyverno/chainsaw/pkg/client/simple"
	"github.com/kyverno/chainsaw/pkg/engine/bindings"
	"github.com/kyverno/chainsaw/pkg/engine/outputs"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/host/sleep"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/suite"
)

// chainsawStep is what the operations of one step of a Chainsaw test share.
type chainsawStep struct {
	bindings apis.Bindings
	created  []subject
	// begin has what is to be done should the test fail; nil if there is nothing.
	begin *suite.Chainsaw
	// cleaning is set once its cleanup has begun.
	cleaning bool
}

// The values of $test, $step and $operation. Expressions find their fields by name.
type (
	chainsawTestInfo struct {
		Id, ScenarioId int //nolint:revive // Chainsaw's names
		Metadata       metav1.ObjectMeta
	}
	chainsawPlace struct {
		Id, ResourceId int //nolint:revive // Chainsaw's names
	}
)

// lateBinding is a binding whose value is made only if an expression uses it.
type lateBinding func() (any, error)

func (b lateBinding) Value() (any, error) { return b() }

func bind(to apis.Bindings, name string, value any) apis.Bindings {
	return to.Register("$"+name, apis.NewBinding(value))
}

// chainsawStep returns the state of a step, which begins with the test's bindings.
func (e *Env) chainsawStep(number int) *chainsawStep {
	test := &e.test
	if test.steps == nil {
		test.steps = map[int]*chainsawStep{}
		test.client = sync.OnceValues(func() (chainsawclient.Client, error) {
			config, err := e.Config()
			if err != nil {
				return nil, err
			}
			return simple.New(config)
		})
		test.bindings = bind(bind(apis.NewBindings(), "namespace", e.Objects.namespace), "values", e.Objects.context.Scope.Names["vars"]).
			Register("$client", lateBinding(func() (any, error) { return test.client() })).
			Register("$config", lateBinding(func() (any, error) { return e.Config() }))
	}
	if test.steps[number] == nil {
		test.steps[number] = &chainsawStep{bindings: bind(test.bindings, "step", chainsawPlace{Id: number})}
	}
	return test.steps[number]
}

// chainsawOp is an operation while it runs.
type chainsawOp struct {
	*suite.Chainsaw
	env    *Env
	step   *Step
	action *scenario.Chainsaw
	shared *chainsawStep
	within time.Duration
	// bindings are its step's, and then its own too.
	bindings apis.Bindings
}

func newChainsawOp(env *Env, s *Step, action *scenario.Chainsaw, op *suite.Chainsaw, within time.Duration) *chainsawOp {
	shared := env.chainsawStep(action.Step)
	return &chainsawOp{
		Chainsaw: op, env: env, step: s, action: action, shared: shared, within: within,
		bindings: bind(shared.bindings, "operation", chainsawPlace{Id: action.Index}),
	}
}

func runChainsaw(ctx context.Context, env *Env, s *Step, action *scenario.Chainsaw) error {
	op := newChainsawOp(env, s, action, action.Op, action.Limit())
	op.shared.cleaning = op.shared.cleaning || action.Block == "cleanup"
	err := errors.Join(op.run(ctx), env.recordWrites(s))
	if err != nil {
		env.afterFailure(ctx, err, op.handlers(ctx)...)
	}
	return err
}

// handlers gives what Chainsaw would still do after this operation has failed. Of `finally` and `cleanup` it
// gives only the commands, which may have something to undo outside the cluster: the objects stay, to be looked at.
func (op *chainsawOp) handlers(ctx context.Context) (handlers []func() error) {
	add := func(number int, operations []*suite.Chainsaw, all bool) {
		for i, other := range operations {
			if all || other.Like == suite.LikeRun || other.Like == suite.LikeLog {
				place := &scenario.Chainsaw{Operation: op.action.Operation, Step: number, Index: i + 1}
				handlers = append(handlers, func() error { return newChainsawOp(op.env, op.step, place, other, other.Timeout).run(ctx) })
			}
		}
	}
	if begin := op.shared.begin; begin != nil && op.action.Block == "try" {
		add(op.action.Step, begin.Catch, true)
		add(op.action.Step, begin.Finally, false)
	}
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(op.env.test.steps))) {
		if step := op.env.test.steps[number]; step.begin != nil && !step.cleaning {
			add(number, step.begin.Undo, false)
		}
	}
	return handlers
}

func (op *chainsawOp) run(ctx context.Context) error {
	if op.Begin != nil {
		return op.begin(ctx)
	}
	if err := op.addBindings(ctx, op.Options.Bindings); err != nil {
		return err
	}
	switch {
	case op.Sleep != nil:
		return sleep.For(ctx, op.Sleep.Duration.Duration)
	case op.Cleanup != nil:
		return op.cleanUp(ctx)
	case op.Repeatable:
		return op.eachDocument(ctx, op.assert)
	case op.Delete != nil:
		return op.eachDocument(ctx, op.delete)
	case op.Like == suite.LikeApply:
		return op.eachDocument(ctx, op.write)
	}
	return op.command(ctx)
}

func (op *chainsawOp) addBindings(ctx context.Context, list []v1alpha1.Binding) error {
	for _, binding := range list {
		name, value, err := bindings.ResolveBinding(ctx, op.Compilers(), op.bindings, nil, binding)
		if err != nil {
			return invalidf("the binding %s: %w", binding.Name, err)
		}
		op.bindings = bind(op.bindings, name, value)
	}
	return nil
}

// begin opens the test, or a step.
func (op *chainsawOp) begin(ctx context.Context) error {
	opensTest := op.action.Step == 0
	if opensTest {
		op.bindings = bind(op.bindings, "test", chainsawTestInfo{Id: 1, ScenarioId: op.Begin.ScenarioID, Metadata: op.Begin.Metadata})
	}
	if err := op.addBindings(ctx, op.Begin.Bindings); err != nil {
		return err
	}
	if op.shared.bindings, op.shared.begin = op.bindings, op.Chainsaw; opensTest {
		op.env.test.bindings = op.bindings
	}
	if op.Begin.NamespaceTemplate == nil {
		return nil
	}
	return op.shapeNamespace(ctx)
}

// keepOutputs binds the outputs for the rest of the step.
func (op *chainsawOp) keepOutputs(ctx context.Context, with apis.Bindings, input any) error {
	results, err := outputs.Process(ctx, op.Compilers(), with, input, op.Options.Outputs...)
	if err != nil {
		return violated("an output has no value", err.Error())
	}
	for name, value := range results {
		op.shared.bindings, op.bindings = bind(op.shared.bindings, name, value), bind(op.bindings, name, value)
	}
	return nil
}

// withError binds $error.
func (op *chainsawOp) withError(err error) apis.Bindings {
	if err == nil {
		return bind(op.bindings, "error", nil)
	}
	return bind(op.bindings, "error", err.Error())
}

func contentOf(object *unstructured.Unstructured, fallback suite.Document) unstructured.Unstructured {
	if object == nil {
		return fallback.Unstructured
	}
	return *object
}
