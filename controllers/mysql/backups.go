package mysql

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
	"github.com/seatrial/seatrial/controllers/mysql/internal/backup"
)

// scheduleBackups keeps a CronJob for as long as the spec asks for one.
func (r *reconciler) scheduleBackups(ctx context.Context, cluster *v1.MySQLCluster) error {
	if cluster.Spec.Backup == nil {
		return r.deleteIfOwn(ctx, cluster, cluster.Name, &batchv1.CronJob{})
	}
	return ensure(ctx, r, cluster, r.cronJob(cluster), func(have, want *batchv1.CronJob) {
		have.Spec.Schedule, have.Spec.Suspend, have.Spec.ConcurrencyPolicy = want.Spec.Schedule, want.Spec.Suspend, want.Spec.ConcurrencyPolicy
		if !equality.Semantic.DeepDerivative(want.Spec.JobTemplate, have.Spec.JobTemplate) {
			have.Spec.JobTemplate = want.Spec.JobTemplate
		}
	})
}

// deleteIfOwn deletes an object of the cluster's that is no longer needed.
func (r *reconciler) deleteIfOwn(ctx context.Context, cluster *v1.MySQLCluster, name string, object client.Object) error {
	err := r.cache.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, object)
	if err != nil || !metav1.IsControlledBy(object, cluster) || object.GetDeletionTimestamp() != nil {
		return client.IgnoreNotFound(err)
	}
	return r.delete(ctx, cluster, object)
}

func (r *reconciler) cronJob(cluster *v1.MySQLCluster) *batchv1.CronJob {
	spec := cluster.Spec.Backup
	// The snapshot and the log have both been on a member's volume. The rest is a margin.
	scratch, size := claimSpec(cluster), resource.MustParse("1Gi")
	size.Add(*cluster.Spec.Storage)
	scratch.Resources.Requests[corev1.ResourceStorage] = size
	volumes := []corev1.Volume{
		{Name: "work", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{
			VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: scratch},
		}}},
		{Name: "authority", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
			SecretName: cluster.Name + mysqld.CertificateSuffix, Items: []corev1.KeyToPath{{Key: mysqld.AuthorityKey, Path: mysqld.AuthorityKey}},
		}}},
	}
	mounts := []corev1.VolumeMount{{Name: "work", MountPath: backup.WorkDir}, {Name: "authority", MountPath: backup.AuthorityDir, ReadOnly: true}}

	server := jobServer(cluster, mounts, "--datadir="+backup.ScratchDataDir, "--relay-log="+backup.ScratchRelayLog,
		"--innodb-buffer-pool-size=128M", "--innodb-redo-log-capacity=8M", "--ssl-ca="+backup.AuthorityDir+"/"+mysqld.AuthorityKey)
	server.Env = firstStartEnv(cluster.Name + mysqld.SpareSuffix)
	take := r.jobContainer(backup.Order{
		Stage: backup.Take, Store: spec.Store, Namespace: cluster.Namespace, Cluster: cluster.Name,
		Lone: cluster.Status.Size <= 1, Keep: int(spec.Keep),
	}, mounts)
	job := jobSpec(cluster, spec.Store, server, nil, take, volumes...)
	// A pod that cannot start never fails, and would hold off every later backup.
	job.ActiveDeadlineSeconds = new(spec.TimeoutSeconds)
	// A pod keeps its scratch volume for as long as it is there.
	job.TTLSecondsAfterFinished = new(int32(60 * 60))
	return &batchv1.CronJob{ObjectMeta: ownedMeta(cluster, cluster.Name), Spec: batchv1.CronJobSpec{
		Schedule: spec.Schedule, ConcurrencyPolicy: batchv1.ForbidConcurrent,
		Suspend:     new(cluster.Spec.Offline || cluster.Status.Primary == ""),
		JobTemplate: batchv1.JobTemplateSpec{Spec: job},
	}}
}
