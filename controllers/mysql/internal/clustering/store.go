package clustering

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
	"github.com/seatrial/seatrial/controllers/supervisor"
)

// Every write names the version that it read, so a deposed operator's fails once
// its successor has written. Kubelets and the topology controller write the same
// objects, though: after a conflict that leaves the grounds of the plan as they
// were, an operator that still leads writes again.

// store writes a plan's record, and perhaps its report, to the cluster's status.
func (v *view) store(ctx context.Context, p plan, report, rolledOut bool) error {
	for {
		err := v.storeOnce(ctx, p, report, rolledOut)
		if err == nil {
			return nil
		}
		current := &v1.MySQLCluster{}
		if !apierrors.IsConflict(err) || v.get(ctx, v.key.Name, current) != nil || !sameGrounds(current, v.cluster) {
			v.primed = false
			return err
		}
		v.cluster = current
	}
}

func (v *view) storeOnce(ctx context.Context, p plan, report, rolledOut bool) error {
	changed := p.record != recordOf(v.cluster)
	if changed && p.recovery != nil {
		if err := v.spendAcknowledgement(ctx); err != nil {
			return err
		}
	}
	next := v.cluster.DeepCopy()
	if changed {
		p.chronicle(&next.Status, time.Now())
	}
	p.record.writeTo(next)
	if report {
		p.report.writeTo(next, rolledOut)
	}
	return v.writeStatus(ctx, next)
}

// spendAcknowledgement does what the topology controller has yet to do about the
// annotation. A recovery that was recorded beside it would count as acknowledged
// by someone who could not have known of it.
func (v *view) spendAcknowledgement(ctx context.Context) error {
	if _, asked := v.cluster.Annotations[v1.AnnotationAcknowledge]; !asked {
		return nil
	}
	next := v.cluster.DeepCopy()
	for i := range next.Status.Recoveries {
		next.Status.Recoveries[i].Acknowledged = true
	}
	if err := v.writeStatus(ctx, next); err != nil {
		return err
	}
	next = v.cluster.DeepCopy()
	delete(next.Annotations, v1.AnnotationAcknowledge)
	if err := v.write(ctx, func(ctx context.Context) error { return v.api.Patch(ctx, next, lockedPatch(v.cluster)) }); err != nil {
		return fmt.Errorf("remove %s: %w", v1.AnnotationAcknowledge, err)
	}
	v.cluster = next
	return nil
}

func (v *view) writeStatus(ctx context.Context, next *v1.MySQLCluster) error {
	if equality.Semantic.DeepEqual(next.Status, v.cluster.Status) {
		return nil
	}
	if err := v.write(ctx, func(ctx context.Context) error { return v.api.Status().Patch(ctx, next, lockedPatch(v.cluster)) }); err != nil {
		return fmt.Errorf("write the status: %w", err)
	}
	v.cluster = next
	return nil
}

func sameGrounds(a, b *v1.MySQLCluster) bool {
	return a.UID == b.UID && a.Generation == b.Generation && recordOf(a) == recordOf(b) &&
		a.Annotations[v1.AnnotationClusteringStopped] == b.Annotations[v1.AnnotationClusteringStopped]
}

// mark gives a member's pod, if it has one, the wanted marks.
func (v *view) mark(ctx context.Context, i int, want marks) error {
	if pod := v.pods[i]; pod != nil {
		if patch := deposal(pod, want); patch != nil {
			next := pod.DeepCopy()
			switch err := v.write(ctx, func(ctx context.Context) error { return v.api.Patch(ctx, next, patch) }); {
			case err == nil:
				v.pods[i] = next
			case !apierrors.IsInvalid(err):
				v.primed = false
				return fmt.Errorf("mark pod %s: %w", pod.Name, err)
			}
		}
	}
	for pod := v.pods[i]; pod != nil && marksOf(pod) != want; pod = v.pods[i] {
		next := pod.DeepCopy()
		want.writeTo(next)
		err := v.write(ctx, func(ctx context.Context) error { return v.api.Patch(ctx, next, lockedPatch(pod)) })
		if err != nil {
			next = &corev1.Pod{}
			if !apierrors.IsConflict(err) || v.get(ctx, pod.Name, next) != nil || next.UID != pod.UID || marksOf(next) != marksOf(pod) {
				v.primed = false
				return fmt.Errorf("mark pod %s: %w", pod.Name, err)
			}
		}
		v.pods[i] = next
	}
	return nil
}

// deposal returns the patch that marks a primary whose server has exited as
// deposed, or nil for any other change. Its kubelet is busy writing such a pod,
// so the patch names no version. It requires instead that the pod is still not
// ready, and so in no Service: then it does no harm however late it arrives. If
// that no longer holds, the API server calls it invalid.
func deposal(pod *corev1.Pod, want marks) client.Patch {
	have := marksOf(pod)
	server := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == mysqld.Container })
	if server < 0 || mysqld.Running(pod) || pod.Annotations == nil ||
		have.role != v1.RolePrimary || want.role != "" || want.deposed == have.deposed || want.demote != have.demote {
		return nil
	}
	escape := strings.NewReplacer("/", "~1").Replace
	return client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[
		{"op": "test", "path": "/metadata/uid", "value": %q},
		{"op": "test", "path": "/status/containerStatuses/%d/ready", "value": false},
		{"op": "test", "path": "/metadata/labels/%[3]s", "value": %[4]q},
		{"op": "remove", "path": "/metadata/labels/%[3]s"},
		{"op": "add", "path": "/metadata/annotations/%[5]s", "value": %[6]q}]`,
		pod.UID, server, escape(v1.LabelRole), v1.RolePrimary, escape(annotationDeposed), want.deposed))
}

// replace deletes a member's pod if the API server agrees that it is outdated:
// by a cached StatefulSet, the newest pod might seem so.
func (v *view) replace(ctx context.Context, i int) (replaced bool, err error) {
	pod := v.pods[i]
	v.primed = false
	if err := update(ctx, v, v.key.Name, &v.set); err != nil || !v.outdated(i) {
		return false, err
	}
	err = v.delete(ctx, pod)
	return err == nil, err
}

// discard deletes a member's claim, and then its pod.
func (v *view) discard(ctx context.Context, i int) error {
	pod, claim := v.pods[i], &corev1.PersistentVolumeClaim{}
	v.primed = false
	if err := v.get(ctx, mysqld.ClaimName(pod.Name), claim); err != nil {
		return err
	}
	// A claim outlasts its pod. So if the pod is still there, this is the claim that it has.
	current := &corev1.Pod{}
	if err := v.get(ctx, pod.Name, current); err != nil || current.UID != pod.UID {
		return err
	}
	if err := v.delete(ctx, claim); err != nil {
		return err
	}
	return v.delete(ctx, pod)
}

func (v *view) delete(ctx context.Context, object client.Object) error {
	err := v.write(ctx, func(ctx context.Context) error {
		return v.api.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())})
	})
	if err != nil {
		return fmt.Errorf("delete %T %s: %w", object, object.GetName(), err)
	}
	return nil
}

func (v *view) write(ctx context.Context, request func(context.Context) error) error {
	if err := supervisor.CheckLease(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, v.timeout)
	defer cancel()
	return request(ctx)
}

func lockedPatch(read client.Object) client.Patch {
	return client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{})
}
