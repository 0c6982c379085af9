package step

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario"
)

func runPatch(ctx context.Context, env *Env, s *Step, patch *scenario.Patch) error {
	objects, client, err := env.Writer.writable(patch.Ref)
	if err != nil {
		return err
	}
	var written []*unstructured.Unstructured
	for _, object := range objects {
		var unserved bool
		err := env.Writer.write(ctx, object.Key, patch.Rejected, env.Objects.within(patch.Within), func(ctx context.Context) error {
			options := metav1.PatchOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
			result, err := client.Patch(ctx, object.Name, types.MergePatchType, patch.Merge, options, strings.Fields(patch.Subresource)...)
			if err == nil {
				written = append(written, result)
			}
			if patch.MayBeRejected && !isUnreachable(err) && (apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)) {
				env.Owner.Warn(s.Position, fmt.Sprintf("%s was rejected, %s: %v", patch, showsNothing, err))
				return nil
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
		env.Owner.Warn(s.Position, fmt.Sprintf("%s: the API server ignored its status; add `subresource: status`", patch))
	}
	return env.Writer.wrote(s, patch.Binding, written)
}

// dropsStatus reports whether the result of a merge patch lacks the status that it set.
func dropsStatus(merge []byte, result *unstructured.Unstructured) bool {
	var patch struct {
		Status map[string]any `json:"status"`
	}
	status, _ := result.Object["status"].(map[string]any)
	return json.Unmarshal(merge, &patch) == nil && len(check.Mismatches(patch.Status, status, nil)) > 0
}
