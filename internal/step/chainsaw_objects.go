package step

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/chainsaw/pkg/engine/checks"
	"github.com/kyverno/chainsaw/pkg/engine/templating"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/seatrial/seatrial/internal/scenario/suite"
)

// eachDocument calls do for one document after another, each with the whole of the timeout.
func (op *chainsawOp) eachDocument(ctx context.Context, do func(context.Context, suite.Document) error) error {
	file, err := op.Options.File.Value(ctx, op.Compilers(), op.bindings)
	if err != nil {
		return invalidf("file: %w", err)
	}
	documents, err := op.Documents(op.action.Dir, file)
	if err != nil {
		return err
	}
	for i, document := range documents {
		op.bindings = bind(op.bindings, "operation", chainsawPlace{Id: op.action.Index, ResourceId: i + 1})
		switch {
		case op.Options.Template != nil && !*op.Options.Template:
		case op.Repeatable:
			err = templating.ResourceRef(ctx, op.Compilers(), &document.Unstructured, op.bindings)
		default:
			document.Unstructured, err = templating.TemplateAndMerge(ctx, op.Compilers(), document.Unstructured, op.bindings, v1alpha1.NewProjection(document.Object))
		}
		if err != nil {
			return document.Node.Position.Errorf("%w", err)
		}
		if err := do(ctx, document); err != nil {
			return err
		}
	}
	return nil
}

// assert is `assert` and `error`.
func (op *chainsawOp) assert(ctx context.Context, document suite.Document) error {
	tree := v1alpha1.NewCheck(document.Object)
	assertion, mistake := tree.Compile(nil, op.Compilers())
	if mistake != nil {
		return document.Node.Position.Errorf("%w", mistake)
	}
	mismatches := func(object any) ([]string, error) {
		found, err := assertion.Assert(nil, object, op.bindings)
		if err != nil {
			return nil, violated("an expression has no value", fmt.Sprintf("%s: %v", document.Node.Position, err))
		}
		return describeMismatches(found), nil
	}
	if document.GetAPIVersion() == "" || document.GetKind() == "" {
		// It is about no object, and so about its bindings.
		return op.env.Objects.eventually(ctx, op.within, func(*lookup) ([]string, error) {
			unmet, err := mismatches(nil)
			if op.Error == nil || err != nil {
				return unmet, err
			} else if len(unmet) == 0 {
				return []string{"it holds, and must not"}, nil
			}
			return nil, nil
		})
	}
	s, err := op.env.subjectOf(document, op.env.Objects.namespace)
	if err != nil {
		return err
	}
	return op.env.Objects.eventually(ctx, op.within, func(l *lookup) ([]string, error) {
		return l.unmetBy(ctx, s, op.Error != nil, func(object map[string]any) ([]string, error) { return mismatches(object) })
	})
}

func describeMismatches(found field.ErrorList) []string {
	lines := make([]string, len(found))
	for i, mismatch := range found {
		lines[i] = mismatch.Error()
	}
	slices.Sort(lines)
	return lines
}

// write is `apply`, `create`, `patch` and `update`. Like Chainsaw, it tries until the time is up, whatever goes wrong.
func (op *chainsawOp) write(ctx context.Context, document suite.Document) error {
	if err := op.forceGrace(document); err != nil {
		return document.Node.Position.Errorf("%w", err)
	}
	s, err := op.env.subjectOf(document, op.env.Objects.namespace)
	if err != nil {
		return err
	}
	document.SetNamespace(s.key.Namespace)
	var last written
	w := suiteWrite{subject: s, verb: op.Name, subresource: op.Options.Subresource, dryRun: op.Options.DryRun != nil && *op.Options.DryRun}
	result, err := op.env.writeUntil(ctx, w, op.within, func(outcome written) (bool, error) {
		if last = outcome; outcome.created {
			op.shared.created = append(op.shared.created, s.named(outcome.result.GetName()))
		}
		if isUnreachable(outcome.refusal) && !op.env.Faults.isEmpty() {
			// A webhook that a fault has taken away refuses everything, which is not the refusal that a test expects.
			return true, outcome.refusal
		}
		return true, op.expect(ctx, contentOf(outcome.result, document), outcome.refusal)
	})
	if err != nil {
		return err
	}
	return op.keepOutputs(ctx, op.withError(last.refusal), contentOf(result, document).Object)
}

// expect judges the API server's answer about an object: by the expectations that match it, or else as it is.
func (op *chainsawOp) expect(ctx context.Context, object unstructured.Unstructured, answer error) error {
	matched, err := checks.Expect(ctx, op.Compilers(), object, op.withError(answer), op.Options.Expect...)
	switch {
	case !matched:
		return answer
	case err != nil && answer == nil:
		return fmt.Errorf("it was accepted: %w", err)
	case err != nil:
		return fmt.Errorf("%w; it was refused: %w", err, answer)
	}
	return nil
}

// podSpecs says where the kinds that forceTerminationGracePeriod applies to have a pod's spec.
var podSpecs = map[string][]string{
	"Pod": {"spec"}, "CronJob": {"spec", "jobTemplate", "spec", "template", "spec"},
	"Deployment": {"spec", "template", "spec"}, "StatefulSet": {"spec", "template", "spec"},
	"DaemonSet": {"spec", "template", "spec"}, "Job": {"spec", "template", "spec"},
}

func (op *chainsawOp) forceGrace(document suite.Document) error {
	path := podSpecs[document.GetKind()]
	if op.Grace == nil || op.Grace.Seconds() < 1 || path == nil {
		return nil
	}
	return unstructured.SetNestedField(document.Object, int64(op.Grace.Seconds()), slices.Concat(path, []string{"terminationGracePeriodSeconds"})...)
}

func (op *chainsawOp) deletion() suiteDeletion {
	return suiteDeletion{env: op.env, step: op.step, within: op.within, propagation: cmp.Or(op.Options.Propagation, new(metav1.DeletePropagationBackground))}
}

func (op *chainsawOp) delete(ctx context.Context, document suite.Document) error {
	s, err := op.env.subjectOf(document, op.env.Objects.namespace)
	if err != nil {
		return err
	}
	deletion := op.deletion()
	deletion.judge = func(object unstructured.Unstructured, answer error) error { return op.expect(ctx, object, answer) }
	if err := deletion.begin(ctx, s); err != nil {
		return err
	}
	return deletion.await(ctx)
}

// cleanUp deletes what the step has created, last first, and waits for each.
func (op *chainsawOp) cleanUp(ctx context.Context) error {
	deletion := op.deletion()
	for _, s := range slices.Backward(op.shared.created) {
		if err := deletion.begin(ctx, s); err != nil {
			return err
		}
		if err := deletion.await(ctx); err != nil {
			return err
		}
	}
	op.shared.created = nil
	return nil
}

// shapeNamespace gives the run's namespace what the test's template has.
func (op *chainsawOp) shapeNamespace(ctx context.Context) error {
	var namespace unstructured.Unstructured
	namespace.SetAPIVersion("v1")
	namespace.SetKind("Namespace")
	namespace.SetName(op.env.Objects.namespace)
	compilers := suite.CompilersOf(cmp.Or(op.Begin.NamespaceTemplateCompiler, op.Compiler))
	namespace, err := templating.TemplateAndMerge(ctx, compilers, namespace, op.bindings, *op.Begin.NamespaceTemplate)
	if err != nil {
		return invalidf("namespaceTemplate: %w", err)
	}
	patch, err := namespace.MarshalJSON()
	if err != nil {
		return err
	}
	resource, _, err := op.env.Objects.kinds.Resource(namespace.GroupVersionKind())
	if err == nil {
		_, err = op.env.Writer.client.Resource(resource).Patch(ctx, op.env.Objects.namespace, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	}
	return err
}
