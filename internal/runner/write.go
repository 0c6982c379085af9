package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

const fieldManager = "seatrial"

func (r *Run) apply(ctx context.Context, s *step, apply *scenario.Apply) error {
	var written []*unstructured.Unstructured
	for _, object := range apply.Objects {
		result, err := r.applyOne(ctx, object, apply.Rejected, r.within(apply.Within))
		if err != nil {
			return err
		}
		if result != nil {
			written = append(written, result)
		}
	}
	return r.wrote(s, apply.Binding, written)
}

// applyOne returns nil for an object that was rejected as wanted.
func (r *Run) applyOne(ctx context.Context, written manifest.Object, rejected *regexp.Regexp, within time.Duration) (*unstructured.Unstructured, error) {
	object := written.DeepCopy()
	resource, namespaced, err := r.site.kinds.Resource(object.GroupVersionKind())
	if err != nil {
		return nil, written.Position.Errorf("%w", err)
	}
	key := history.Key{Kind: object.GetKind(), Name: object.GetName()}
	if namespaced {
		key.Namespace = r.namespaceFor(object.GetNamespace())
	} else if err := r.needIsolation(key); err != nil {
		return nil, err
	}
	object.SetNamespace(key.Namespace)
	// An object that was copied from a cluster carries these, and apply refuses them.
	object.SetManagedFields(nil)
	object.SetResourceVersion("")
	object.SetUID("")

	client := r.site.objects.Resource(resource).Namespace(key.Namespace)
	var result *unstructured.Unstructured
	err = r.write(ctx, key, rejected, within, func(ctx context.Context) (err error) {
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
		err = r.awaitCRD(ctx, key.Name, within)
	}
	return result, err
}

// namespaceFor overrules the namespace that a manifest names, as samples so
// often do, unless the run has the cluster to itself and such a namespace exists.
func (r *Run) namespaceFor(written string) string {
	if r.isolated && written != "" && written != metav1.NamespaceDefault {
		if _, err := r.catchUp(r.ctx); err == nil && r.view.state.Get(history.Key{Kind: "Namespace", Name: written}) != nil {
			return written
		}
	}
	return r.namespace
}

func (r *Run) needIsolation(key history.Key) error {
	if r.isolated {
		return nil
	}
	return invalidf("%s has no namespace, and this run shares its control plane; set `isolation: cluster`", key)
}

// awaitCRD returns once objects of a CRD that has just been applied can be written.
func (r *Run) awaitCRD(ctx context.Context, name string, within time.Duration) error {
	established := &scenario.Wait{
		Condition: scenario.Condition{Ref: scenario.Ref{Kind: "crd", Name: name}, Type: "Established", Status: "True"},
		Within:    within,
	}
	if _, err := r.await(ctx, established, func(*check.Probe) {}); err != nil {
		return err
	}
	return r.site.kinds.Load()
}

func (r *Run) patch(ctx context.Context, s *step, patch *scenario.Patch) error {
	objects, client, err := r.writable(patch.Ref)
	if err != nil {
		return err
	}
	var written []*unstructured.Unstructured
	for _, object := range objects {
		var unserved bool
		err := r.write(ctx, object.Key, patch.Rejected, r.within(patch.Within), func(ctx context.Context) error {
			options := metav1.PatchOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
			result, err := client.Patch(ctx, object.Name, types.MergePatchType, patch.Merge, options, strings.Fields(patch.Subresource)...)
			if err == nil {
				written = append(written, result)
			}
			// A missing object is named in the answer, and a missing subresource is not.
			var status apierrors.APIStatus
			unserved = apierrors.IsNotFound(err) && errors.As(err, &status) && (status.Status().Details == nil || status.Status().Details.Name == "" || apierrors.IsUnexpectedServerError(err))
			return err
		})
		if unserved && patch.Subresource != "" {
			return invalidf("a %s has no subresource %q", object.Kind, patch.Subresource)
		}
		if err != nil {
			return err
		}
	}
	if patch.Subresource == "" && slices.ContainsFunc(written, func(result *unstructured.Unstructured) bool { return dropsStatus(patch.Merge, result) }) {
		r.warn(s.Position, fmt.Sprintf("%s: the API server ignored its status; add `subresource: status`", patch))
	}
	return r.wrote(s, patch.Binding, written)
}

// dropsStatus reports whether the result of a merge patch lacks the status that it set.
func dropsStatus(merge []byte, result *unstructured.Unstructured) bool {
	var patch struct {
		Status map[string]any `json:"status"`
	}
	status, _ := result.Object["status"].(map[string]any)
	return json.Unmarshal(merge, &patch) == nil && len(check.Mismatches(patch.Status, status, nil)) > 0
}

func (r *Run) delete(ctx context.Context, action *scenario.Delete) error {
	objects, client, err := r.writable(action.Ref)
	if err != nil {
		return err
	}
	if err := r.bind(action.Binding, objects); err != nil {
		return err
	}
	options := metav1.DeleteOptions{PropagationPolicy: new(propagation[action.Cascade])}
	if action.Grace != nil {
		options.GracePeriodSeconds = new(int64(math.Ceil(action.Grace.Seconds())))
	}
	within := r.within(action.Within)
	remaining := map[string]history.Key{}
	for _, object := range objects {
		remaining[object.UID] = object.Key
		err := r.write(ctx, object.Key, action.Rejected, within, func(ctx context.Context) error {
			// Deleting one of the chosen may well have taken the next with it.
			if err := client.Delete(ctx, object.Name, options); !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if !action.Wait || action.Rejected != nil {
		return nil
	}
	err = r.follow(ctx, r.view, within, func(entry history.Entry) (bool, error) {
		if entry.Change != nil && entry.Change.Type == history.Deleted {
			delete(remaining, entry.Change.UID)
		}
		return len(remaining) == 0, nil
	})
	if !errors.Is(err, errExpired) {
		return err
	}
	var details []string
	for _, key := range remaining {
		details = append(details, key.String()+": "+check.Presence(r.view.state.Get(key)))
	}
	slices.Sort(details)
	return violated(fmt.Sprintf("not gone within %s", within), details...)
}

var propagation = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground,
	"foreground": metav1.DeletePropagationForeground,
	"orphan":     metav1.DeletePropagationOrphan,
}

// writable returns the objects that a reference chooses, and a client for them.
func (r *Run) writable(ref scenario.Ref) ([]*check.Object, dynamic.ResourceInterface, error) {
	objects, err := r.choose(ref)
	if err != nil {
		return nil, nil, err
	}
	kind, err := r.site.kinds.Resolve(ref.Kind)
	if err == nil && !kind.Namespaced {
		err = r.needIsolation(objects[0].Key)
	}
	return objects, r.site.objects.Resource(kind.GroupVersion().WithResource(kind.Resource)).Namespace(objects[0].Namespace), err
}

// wrote binds the results of a step's writes, and makes the first the point from which
// `changed` counts: a controller may have answered it before the last was sent.
func (r *Run) wrote(s *step, binding scenario.Binding, results []*unstructured.Unstructured) error {
	var own []int64
	objects := make([]*check.Object, len(results))
	for i, result := range results {
		revision, _ := strconv.ParseInt(result.GetResourceVersion(), 10, 64)
		if revision > s.revision {
			own = append(own, revision)
		}
		encoded, err := result.MarshalJSON()
		if err != nil {
			return err
		}
		objects[i] = &check.Object{Change: &history.Change{Revision: revision, Key: history.Key{Name: result.GetName()}, Object: encoded}}
	}
	first := s.revision
	if len(own) > 0 {
		first = own[0]
	}
	if err := r.disturb(first, own...); err != nil {
		return err
	}
	return r.bind(binding, objects)
}

// write sends one of the scenario's own writes and judges the answer. After a
// fault, one that could not reach a webhook or the API server is sent again.
func (r *Run) write(ctx context.Context, key history.Key, rejected *regexp.Regexp, within time.Duration, send func(context.Context) error) error {
	var answer error
	err := poll(ctx, within, func(ctx context.Context) (bool, error) {
		err := send(ctx)
		if err != nil && ctx.Err() != nil {
			return false, err
		}
		answer = err
		wanted := err != nil && rejected != nil && rejected.MatchString(err.Error())
		return wanted || !isUnreachable(err) || !r.faults.any(), nil
	})
	switch {
	case errors.Is(err, errExpired) && answer != nil:
		return violated(fmt.Sprintf("%s was not accepted within %s", key, within), answer.Error())
	case errors.Is(err, errExpired):
		return violated(fmt.Sprintf("the write of %s got no answer within %s", key, within))
	case err != nil:
		return err
	}
	var status apierrors.APIStatus
	if answer != nil && !errors.As(answer, &status) {
		return fmt.Errorf("write %s: %w", key, answer)
	}
	if answer != nil && rejected == nil && unknownFieldMessage.MatchString(answer.Error()) {
		return invalidf("%w", &unknownField{key: key, cause: answer})
	}
	return judgeRejection(key.String(), answer, rejected)
}

// judgeRejection compares the answer to a write or a statement with `rejected`.
func judgeRejection(subject string, answer error, rejected *regexp.Regexp) error {
	switch {
	case answer == nil && rejected != nil:
		return violated(fmt.Sprintf("%s was accepted; want it rejected with /%s/", subject, rejected))
	case answer != nil && rejected == nil:
		return violated(subject+" was rejected", answer.Error())
	case answer != nil && !rejected.MatchString(answer.Error()):
		return violated(subject+" was rejected for another reason", fmt.Sprintf("want /%s/", rejected), "got "+answer.Error())
	}
	return nil
}

var (
	webhookFailure      = regexp.MustCompile(`failed calling webhook|conversion webhook for .* failed`)
	unknownFieldMessage = regexp.MustCompile(`failed to create typed patch object|strict decoding error`)
)

func isUnreachable(err error) bool {
	var status apierrors.APIStatus
	return err != nil && (!errors.As(err, &status) || apierrors.IsServiceUnavailable(err) || webhookFailure.MatchString(err.Error()))
}

// unknownField is a write that does not fit its kind's schema, which is the scenario's own mistake.
type unknownField struct {
	key   history.Key
	cause error
}

func (e *unknownField) Error() string {
	return fmt.Sprintf("%s does not fit its schema: %v", e.key, e.cause)
}
