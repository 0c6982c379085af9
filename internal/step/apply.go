package step

import (
	"context"
	"errors"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

func runApply(ctx context.Context, env *Env, s *Step, apply *scenario.Apply) error {
	var written []*unstructured.Unstructured
	for _, object := range apply.Objects {
		result, err := env.Writer.applyOne(ctx, object, apply.Rejected, env.Objects.within(apply.Within))
		if err != nil {
			return err
		}
		if result != nil {
			written = append(written, result)
		}
	}
	return env.Writer.wrote(s, apply.Binding, written)
}

// applyOne returns nil for an object that was rejected as wanted.
func (w *Writer) applyOne(ctx context.Context, written manifest.Object, rejected *regexp.Regexp, within time.Duration) (*unstructured.Unstructured, error) {
	object := written.DeepCopy()
	resource, namespaced, err := w.objects.kinds.Resource(object.GroupVersionKind())
	if err != nil {
		return nil, written.Position.Errorf("%w", err)
	}
	key := history.Key{Kind: object.GetKind(), Name: object.GetName()}
	if namespaced {
		key.Namespace = w.namespaceFor(ctx, object.GetNamespace())
	} else if err := w.needIsolation(key); err != nil {
		return nil, err
	}
	object.SetNamespace(key.Namespace)
	// An object that was copied from a cluster carries these, and apply refuses them.
	object.SetManagedFields(nil)
	object.SetResourceVersion("")
	object.SetUID("")

	client := w.client.Resource(resource).Namespace(key.Namespace)
	var result *unstructured.Unstructured
	err = w.write(ctx, key, rejected, within, func(ctx context.Context) (err error) {
		if key.Name == "" {
			result, err = client.Create(ctx, object, metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict})
		} else {
			result, err = client.Apply(ctx, key.Name, object, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
		}
		return err
	})
	var unknown *unknownField
	if errors.As(err, &unknown) {
		return nil, written.Position.Errorf("%w", err)
	}
	if err == nil && result != nil && resource.Resource == "customresourcedefinitions" {
		err = w.awaitCRD(ctx, key.Name, within)
	}
	return result, err
}

// namespaceFor overrules the namespace that a manifest names, as samples so
// often do, unless the run has the cluster to itself and such a namespace exists.
func (w *Writer) namespaceFor(ctx context.Context, written string) string {
	if w.objects.isolated && written != "" && written != metav1.NamespaceDefault {
		if _, err := w.objects.CatchUp(ctx); err == nil && w.objects.view.state.Get(history.Key{Kind: "Namespace", Name: written}) != nil {
			return written
		}
	}
	return w.objects.namespace
}

// awaitCRD returns once objects of a CRD that has just been applied can be written.
func (w *Writer) awaitCRD(ctx context.Context, name string, within time.Duration) error {
	established := &scenario.Wait{
		Condition: scenario.Condition{Ref: scenario.Ref{Kind: "crd", Name: name}, Type: "Established", Status: "True"},
		Within:    within,
	}
	if _, err := w.objects.await(ctx, established, func(*check.Probe) {}); err != nil {
		return err
	}
	return w.objects.kinds.Load()
}

// ApplyBefore applies the objects of `before`.
func (w *Writer) ApplyBefore(ctx context.Context, objects scenario.Manifests) error {
	for _, object := range objects {
		if _, err := w.applyOne(ctx, object, nil, defaultWithin); err != nil {
			return Locate(err, object.Position, "before")
		}
	}
	return nil
}
