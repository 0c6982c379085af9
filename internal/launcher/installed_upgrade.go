package launcher

import (
	"context"
	"errors"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// counterparts gives its object of the same name as another installation's, if it has one.
func (i *Installed) counterparts(object manifest.Object) []manifest.Object {
	return i.matching(func(o manifest.Object) bool {
		return o.GetName() != "" && o.GetName() == object.GetName() && o.GetNamespace() == object.GetNamespace() &&
			o.GroupVersionKind().GroupKind() == object.GroupVersionKind().GroupKind()
	})
}

// upgrade changes an object that the previous installation has too. It is false of one that is still to be created.
func (i *Installed) upgrade(ctx context.Context, client dynamic.ResourceInterface, object manifest.Object) (done bool, err error) {
	if i.site.Previous == nil {
		return false, nil
	}
	// Helm makes a hook anew each time that it runs it.
	if object.HasHooks() && object.GetName() != "" {
		return false, remove(ctx, client, object)
	}
	was := i.site.Previous.counterparts(object)
	if len(was) == 0 {
		return false, nil
	}
	patch, err := patchBetween(was[0], object)
	if err == nil {
		_, err = client.Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	}
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return true, refusedUpgrade(object.Ref(), object.Position, err)
}

// patchBetween leaves alone what neither manifest sets, such as a certificate that a controller has put into its Secret.
func patchBetween(was, is manifest.Object) ([]byte, error) {
	before, unwritable := was.MarshalJSON()
	after, err := is.MarshalJSON()
	if err := errors.Join(unwritable, err); err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}

// refusedUpgrade fails the run for a change that a real upgrade could not make either.
func refusedUpgrade(ref string, at source.Position, err error) error {
	if apierrors.IsInvalid(err) {
		return &check.Violation{Message: fmt.Sprintf("the API server refuses the new %s, of %s", ref, at), Details: []string{err.Error()}}
	} else if err != nil {
		return fmt.Errorf("update %s: %w", ref, err)
	}
	return nil
}

// RemoveWhatLacks removes the objects that the next installation does not have, but for those that Helm would keep.
func (i *Installed) RemoveWhatLacks(ctx context.Context, next *Installed) error {
	for _, object := range slices.Backward(i.matching(func(o manifest.Object) bool {
		kept := o.HasHooks() || o.Is("Namespace") || o.GetName() == "" || o.GetAnnotations()["helm.sh/resource-policy"] == "keep"
		return !kept && i.stageOf(o) != launcherStage && len(next.counterparts(o)) == 0
	})) {
		kind, err := i.site.Kinds.Resolve(object.GroupVersionKind().GroupKind().String())
		if err == nil {
			err = remove(ctx, i.site.Client.Resource(kind.GroupVersion().WithResource(kind.Resource)).Namespace(object.GetNamespace()), object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func remove(ctx context.Context, client dynamic.ResourceInterface, object manifest.Object) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground), GracePeriodSeconds: new(int64(0))}
	if err := client.Delete(ctx, object.GetName(), options); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("remove %s: %w", object.Ref(), err)
	}
	return nil
}
