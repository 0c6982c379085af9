package apps

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/dispatch"
)

// reporter keeps each App's status in step with its workload, for people to
// read. No operation goes by what it writes, so the cache is good enough.
type reporter struct {
	live   client.Client
	cached client.Reader
}

func (*reporter) Accepts(item dispatch.Item) bool { return item.GroupVersionKind == appKind }

func (r *reporter) Handle(ctx context.Context, item dispatch.Item) (time.Duration, error) {
	cached := lookup{r.cached, item.Namespace}
	stored, err := cached.app(ctx, item.Name)
	if stored == nil {
		return 0, err
	}
	w, err := cached.anyWorkload(ctx, stored)
	if err != nil {
		return 0, err
	}
	app := stored.DeepCopy()
	report(app, w)
	if equality.Semantic.DeepEqual(app.Status, stored.Status) {
		return 0, nil
	}
	err = r.live.Status().Update(ctx, app)
	if apierrors.IsConflict(err) {
		// The newer version brings an item of its own.
		return 0, nil
	}
	return 0, failedTo("update the status of", app, client.IgnoreNotFound(err))
}

// report sets the status from the app's workload, which may be nil.
func report(app *v1.App, w *workload) {
	condition := metav1.Condition{Type: v1.ConditionReady, Status: metav1.ConditionFalse, ObservedGeneration: app.Generation}
	switch {
	case w == nil:
		condition.Reason, condition.Message = "Stopped", "it has no workload"
	case !w.running():
		condition.Reason, condition.Message = "Stopping", "its pods are ending"
	case !w.ready() || app.Status.LastGood == nil:
		condition.Reason, condition.Message = "Progressing", fmt.Sprintf("its %s has yet to be ready", w.kind)
	case allParts.behind(app):
		condition.Reason, condition.Message = "Outdated", "no operation has applied its present spec"
	default:
		condition.Status, condition.Reason = metav1.ConditionTrue, "Ready"
	}
	meta.SetStatusCondition(&app.Status.Conditions, condition)
	app.Status.ReadyReplicas = 0
	if w != nil {
		app.Status.ReadyReplicas = w.readyPods
	}
}
