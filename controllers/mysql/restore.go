package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
	"github.com/seatrial/seatrial/controllers/mysql/internal/backup"
)

// errRestoring says that the members cannot start yet. A change of the Job starts the reconciler again.
var errRestoring = errors.New("the members wait for the restore")

func restoring(cluster *v1.MySQLCluster) bool {
	return cluster.Spec.Restore != nil && cluster.Status.Primary == "" && !meta.IsStatusConditionTrue(cluster.Status.Conditions, v1.ConditionRestored)
}

// restore has a Job fill the first member's volume. The others are cloned from it, as any empty member is.
func (r *reconciler) restore(ctx context.Context, cluster *v1.MySQLCluster, claims []*corev1.PersistentVolumeClaim) error {
	name := cluster.Name + "-restore"
	if !restoring(cluster) {
		// Its pod would keep the claim from ever being deleted.
		return r.deleteIfOwn(ctx, cluster, name, &batchv1.Job{})
	}
	// A member with other data would be chosen over the restored one, or be running on the volume.
	if i := slices.IndexFunc(claims, func(c *corev1.PersistentVolumeClaim) bool { return !metav1.IsControlledBy(c, cluster) }); i >= 0 {
		return cmp.Or(setConditions(ctx, r.api, cluster, metav1.Condition{
			Type: v1.ConditionRestored, Status: metav1.ConditionFalse, Reason: "ClaimExists",
			Message: describe(claims[i]) + " is older than the cluster: delete it, or create the cluster without spec.restore",
		}), errRestoring)
	}
	job := r.restoreJob(cluster, name)
	if err := ensure(ctx, r, cluster, job, func(have, _ *batchv1.Job) { job.Status, job.UID = have.Status, have.UID }); err != nil {
		return err
	}
	restored := metav1.Condition{Type: v1.ConditionRestored, Status: metav1.ConditionFalse, Reason: "Restoring", Message: "waiting for Job " + name}
	switch {
	case hasEnded(job, batchv1.JobComplete):
		restored.Status, restored.Reason, restored.Message = metav1.ConditionTrue, "Restored", ""
	case hasEnded(job, batchv1.JobFailed):
		cause, err := r.lastWords(ctx, job)
		if err != nil {
			return err
		}
		restored.Reason, restored.Message = "Failed", fmt.Sprintf("%s (delete Job %s to try again)", cause, name)
	}
	return cmp.Or(setConditions(ctx, r.api, cluster, restored), errRestoring)
}

func hasEnded(job *batchv1.Job, how batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == how && c.Status == corev1.ConditionTrue })
}

// lastWords returns what the Job's last container to fail has said.
func (r *reconciler) lastWords(ctx context.Context, job *batchv1.Job) (string, error) {
	var pods corev1.PodList
	if err := r.api.List(ctx, &pods, client.InNamespace(job.Namespace), client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}); err != nil {
		return "", wrap("list the pods of "+describe(job), err)
	}
	last := corev1.ContainerStateTerminated{Message: "its pods have failed"}
	for _, pod := range pods.Items {
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if end := status.State.Terminated; end != nil && end.Message != "" && !end.FinishedAt.Before(&last.FinishedAt) {
				last = *end
			}
		}
	}
	return last.Message, nil
}

func (r *reconciler) restoreJob(cluster *v1.MySQLCluster, name string) *batchv1.Job {
	spec := cluster.Spec.Restore
	mounts := []corev1.VolumeMount{{Name: "work", MountPath: backup.WorkDir}, {Name: mysqld.DataVolume, MountPath: backup.DataDir}}
	stage := func(stage backup.Stage) corev1.Container {
		return r.jobContainer(backup.Order{
			Stage: stage, Store: spec.Store, Namespace: cmp.Or(spec.Namespace, cluster.Namespace), Cluster: spec.Cluster, Time: spec.Time,
			For: cluster.UID,
		}, mounts)
	}
	server := jobServer(cluster, mounts, "--init-file="+backup.EntryScript)
	server.Resources = cluster.Spec.Resources
	return &batchv1.Job{ObjectMeta: ownedMeta(cluster, name), Spec: jobSpec(cluster, spec.Store,
		server, []corev1.Container{stage(backup.Fetch)}, stage(backup.Replay),
		corev1.Volume{Name: "work", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		claimVolume(mysqld.DataVolume, mysqld.ClaimName(cluster.MemberName(0))),
	)}
}
