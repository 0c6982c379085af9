package step

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/scenario"
)

// suiteWrite is a write of a Chainsaw or KUTTL test.
type suiteWrite struct {
	subject
	// verb is "apply", "create", "patch" or "update". An apply creates the object, or else merges into it.
	verb        string
	subresource string
	dryRun      bool
}

// written is how a write went.
type written struct {
	// result is nil if the API server refused it, with refusal.
	result  *unstructured.Unstructured
	refusal error
	created bool
}

// send makes one attempt at a write. An error means that it was not sent.
func (e *Env) send(ctx context.Context, w suiteWrite) (outcome written, err error) {
	var existing []unstructured.Unstructured
	if w.key.Name != "" {
		if existing, err = e.Objects.lookup().find(ctx, w.subject); err != nil {
			return written{}, err
		}
	}
	var dryRun []string
	if w.dryRun {
		dryRun = []string{metav1.DryRunAll}
	}
	object := w.DeepCopy()
	object.SetNamespace(w.key.Namespace)
	switch exists := len(existing) > 0; {
	case exists && w.verb == "create":
		return written{}, fmt.Errorf("%s exists already", w.key)
	case !exists && (w.verb == "patch" || w.verb == "update"):
		return written{}, fmt.Errorf("there is no %s", w.key)
	case !exists:
		outcome.result, outcome.refusal = w.resource.Create(ctx, object, metav1.CreateOptions{FieldManager: fieldManager, DryRun: dryRun})
		outcome.created = outcome.refusal == nil && !w.dryRun
	case w.verb == "update":
		object.SetResourceVersion(existing[0].GetResourceVersion())
		outcome.result, outcome.refusal = w.resource.Update(ctx, object, metav1.UpdateOptions{FieldManager: fieldManager, DryRun: dryRun})
	default:
		object.SetResourceVersion("")
		patch, err := object.MarshalJSON()
		if err != nil {
			return written{}, err
		}
		options := metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun}
		outcome.result, outcome.refusal = w.resource.Patch(ctx, w.key.Name, types.MergePatchType, patch, options, strings.Fields(w.subresource)...)
	}
	return outcome, nil
}

// writeUntil sends a write until judge, which is shown each outcome, has no objection or says not to go on.
func (e *Env) writeUntil(ctx context.Context, w suiteWrite, within time.Duration, judge func(written) (again bool, objection error)) (*unstructured.Unstructured, error) {
	if w.key.Namespace != e.Objects.namespace && !w.dryRun {
		if err := e.Writer.needIsolation(w.key); err != nil {
			return nil, err
		}
	}
	var outcome written
	var objection error
	// The step has caught up with the history, which tells whether the object exists.
	current := len(e.test.results) == 0
	err := pollEvery(ctx, suiteRetry, within, func(ctx context.Context) (done bool, err error) {
		if !current {
			if _, err := e.Objects.CatchUp(ctx); err != nil {
				return false, err
			}
		}
		current = false
		outcome, err = e.send(ctx, w)
		if ctx.Err() != nil {
			return false, nil
		}
		if objection = err; err != nil {
			return false, nil
		}
		var again bool
		again, objection = judge(outcome)
		return objection == nil || !again, nil
	})
	switch {
	case objection != nil && (err == nil || errors.Is(err, errExpired)):
		return nil, violated(fmt.Sprintf("the write of %s did not go as wanted", w.Document), objection.Error())
	case errors.Is(err, errExpired):
		return nil, violated(fmt.Sprintf("the write of %s got no answer within %s", w.Document, within))
	case err != nil || outcome.refusal != nil || w.dryRun:
		return outcome.result, err
	}
	e.test.results = append(e.test.results, outcome.result)
	if w.key.Kind == "CustomResourceDefinition" {
		err = e.Writer.awaitCRD(ctx, w.key.Name, within)
	}
	return outcome.result, err
}

// suiteRetry is Chainsaw's pause between attempts at a write.
const suiteRetry = 50 * time.Millisecond

// recordWrites puts what writeUntil has written down to a step.
func (e *Env) recordWrites(s *Step) error {
	results := e.test.results
	if e.test.results = nil; len(results) == 0 {
		return nil
	}
	return e.Writer.wrote(s, scenario.Binding{}, results)
}

// suiteDeletion deletes objects for a Chainsaw or KUTTL test.
type suiteDeletion struct {
	env         *Env
	step        *Step
	within      time.Duration
	propagation *metav1.DeletionPropagation
	// judge, if set, has the last word on the API server's answer.
	judge func(object unstructured.Unstructured, answer error) error
	// pending holds the objects that are on their way out.
	pending []deleted
}

type deleted struct {
	subject
	uid types.UID
}

// begin deletes the objects of a subject, if there are any.
func (d *suiteDeletion) begin(ctx context.Context, s subject) error {
	objects, err := d.env.Objects.lookup().find(ctx, s)
	if err != nil {
		return err
	}
	for _, object := range objects {
		one := s.named(object.GetName())
		if one.key.Namespace != d.env.Objects.namespace {
			if err := d.env.Writer.needIsolation(one.key); err != nil {
				return err
			}
		}
		err := d.env.Writer.write(ctx, one.key, nil, d.within, func(ctx context.Context) error {
			answer := s.resource.Delete(ctx, one.key.Name, metav1.DeleteOptions{PropagationPolicy: d.propagation})
			switch {
			case answer == nil:
				d.step.Wrote.Deletions = append(d.step.Wrote.Deletions, string(object.GetUID()))
				d.pending = append(d.pending, deleted{one, object.GetUID()})
			case apierrors.IsNotFound(answer):
				answer = nil
			case isUnreachable(answer):
				return answer
			}
			if d.judge == nil {
				return answer
			}
			if objection := d.judge(object, answer); objection != nil {
				return apierrors.NewBadRequest(objection.Error())
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// await returns once what has been deleted is gone. An object that has taken its name does not count.
func (d *suiteDeletion) await(ctx context.Context) error {
	defer func() { d.pending = nil }()
	return d.env.Objects.eventually(ctx, d.within, func(l *lookup) (unmet []string, err error) {
		for _, one := range d.pending {
			left, err := l.find(ctx, one.subject)
			if err != nil {
				return nil, err
			}
			if len(left) > 0 && left[0].GetUID() == one.uid {
				unmet = append(unmet, fmt.Sprintf("%s is still there, with the finalizers %v", one.key, left[0].GetFinalizers()))
			}
		}
		return unmet, nil
	})
}
