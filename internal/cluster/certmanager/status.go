package certmanager

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario/known"
)

const ready, issuing = "Ready", "Issuing"

// cause is the reason and the message of a condition.
type cause struct{ reason, message string }

func because(reason, format string, args ...any) *cause {
	return &cause{reason, fmt.Sprintf(format, args...)}
}

// conditions are never modified in place.
type conditions []metav1.Condition

func (c conditions) with(kind string, holds bool, why *cause, generation int64) conditions {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: why.reason, Message: why.message, ObservedGeneration: generation}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	changed := slices.Clone([]metav1.Condition(c))
	meta.SetStatusCondition(&changed, condition)
	return changed
}

func (c conditions) without(kind string) conditions {
	return slices.DeleteFunc(slices.Clone(c), func(condition metav1.Condition) bool { return condition.Type == kind })
}

func (c conditions) hold(kind string) bool { return meta.IsStatusConditionTrue(c, kind) }

// setStatus writes an object's status unless it is as wanted, and keeps current up to date.
func setStatus[T any](ctx context.Context, p *pass, object *history.Change, current *T, wanted T) error {
	if equality.Semantic.DeepEqual(*current, wanted) {
		return nil
	}
	patch, err := json.Marshal(map[string]T{"status": wanted})
	if err != nil {
		return err
	}
	*current = wanted
	return p.patch(ctx, object, types.MergePatchType, patch, "status")
}

// outline is what can be read of an object whose spec cannot.
type outline struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            issuerStatus `json:"status"`
}

// refuse says in an object's status what cert-manager's webhook would have refused it for.
func (p *pass) refuse(ctx context.Context, object *history.Change, mistake error) error {
	var o outline
	if err := object.Decode(&o); err != nil {
		return err
	}
	refused := o.Status.Conditions.without(issuing).with(ready, false, because("BadConfig", "%v", mistake), o.Generation)
	return setStatus(ctx, p, object, &o.Status, issuerStatus{refused})
}

// Unready has a sentence for each Certificate that is not ready at the end of a history.
func Unready(entries []history.Entry) (sentences []string) {
	last := world{}
	for _, entry := range entries {
		if change := entry.Change; change != nil && change.Group == known.CertManager {
			last[change.Key] = change
		}
	}
	for _, object := range last.all(certificateKind) {
		var o outline
		if object.Type != history.Deleted && object.Decode(&o) == nil && meta.IsStatusConditionFalse(o.Status.Conditions, ready) {
			sentences = append(sentences, fmt.Sprintf("%s is not ready: %s", object.Key, meta.FindStatusCondition(o.Status.Conditions, ready).Message))
		}
	}
	slices.Sort(sentences)
	return sentences
}
