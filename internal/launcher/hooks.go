package launcher

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// hookLimit is short of Helm's, since a hook may be waiting for what a stub before it did not make.
const hookLimit = 30 * time.Second

var errHookExpired = errors.New("the hook has not ended")

// runsAsHook is true of what Helm waits for.
func runsAsHook(o manifest.Object) bool { return o.HasHooks() && o.Is("Job.batch", "Pod") }

// hookWeight puts the hooks that run in Helm's order. They come after the settings that they may need.
func hookWeight(o manifest.Object) int {
	switch {
	case runsAsHook(o):
		weight, _ := strconv.Atoi(o.GetAnnotations()["helm.sh/hook-weight"]) // To Helm, what is no number is zero.
		return weight
	case makesPods(o):
		return math.MaxInt
	}
	return math.MinInt
}

// awaitHook returns once a Job or a Pod that has just been created has ended.
func (i *Installed) awaitHook(ctx context.Context, client dynamic.ResourceInterface, hook manifest.Object) error {
	ctx, cancel := context.WithTimeoutCause(ctx, hookLimit, errHookExpired)
	defer cancel()
	events, err := client.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + hook.GetName(), ResourceVersion: hook.GetResourceVersion()})
	if err == nil {
		_, err = watchtools.UntilWithoutRetry(ctx, events, func(event watch.Event) (bool, error) {
			now, ok := event.Object.(*unstructured.Unstructured)
			if !ok {
				return false, nil
			}
			return hasEnded(manifest.Object{Unstructured: now, Position: hook.Position})
		})
	}
	if err != nil && errors.Is(context.Cause(ctx), errHookExpired) {
		i.site.Warn(hook.Position, fmt.Sprintf("the hook %s has not ended after %s, and the run goes on without it", hook.Ref(), hookLimit))
		return nil
	}
	return err
}

func hasEnded(hook manifest.Object) (bool, error) {
	phase, _, _ := unstructured.NestedString(hook.Object, "status", "phase")
	succeeded, failed := phase == string(corev1.PodSucceeded), phase == string(corev1.PodFailed)
	if hook.Is("Job.batch") {
		job, err := manifest.As[batchv1.Job](hook)
		if err != nil {
			return false, err
		}
		is := func(wanted batchv1.JobConditionType) bool {
			return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == wanted && c.Status == corev1.ConditionTrue })
		}
		succeeded, failed = is(batchv1.JobComplete), is(batchv1.JobFailed)
	}
	if failed {
		return false, &check.Violation{Position: hook.Position, Message: "the hook " + hook.Ref() + " failed"}
	}
	return succeeded, nil
}
