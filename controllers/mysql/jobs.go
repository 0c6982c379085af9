package mysql

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
	"github.com/seatrial/seatrial/controllers/mysql/internal/backup"
)

const (
	// JobCommand is the first argument of the program in --mysql-job-image, which is to pass the second to [RunJob].
	JobCommand = "job"
	// labelJobOf is on a Job's pods. They must not bear the cluster's label, which selects its members.
	labelJobOf = "seatrial.dev/job-of"
	// exitHopeless fails a Job at once.
	exitHopeless = 3
)

// RunJob does the work of a container of a backup or a restore, and returns its exit status.
func RunJob(ctx context.Context, argument string) int {
	var order backup.Order
	err := json.Unmarshal([]byte(argument), &order)
	if err == nil {
		err = order.Run(ctx)
	}
	if err == nil {
		return 0
	}
	klog.FromContext(ctx).Error(err, "Job failed")
	// The log has it too, should there be no such file.
	_ = os.WriteFile(corev1.TerminationMessagePathDefault, []byte(err.Error()), 0o600)
	if errors.Is(err, backup.ErrHopeless) {
		return exitHopeless
	}
	return 1
}

// jobSpec returns a Job whose last container has a server beside it, with the members' settings.
func jobSpec(cluster *v1.MySQLCluster, store v1.BackupStore, server corev1.Container, first []corev1.Container, last corev1.Container, volumes ...corev1.Volume) batchv1.JobSpec {
	pod := podSpec(cluster)
	pod.RestartPolicy, pod.Affinity = corev1.RestartPolicyNever, nil
	pod.InitContainers, pod.Containers = append(first, server), []corev1.Container{last}
	pod.Volumes = append(volumes, configVolume(cluster),
		corev1.Volume{Name: "passwords", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: cluster.Name + mysqld.SpareSuffix}}})
	if store.ClaimName != "" {
		pod.Volumes = append(pod.Volumes, claimVolume("store", store.ClaimName))
	}
	return batchv1.JobSpec{
		// Two pods must never be at work on one volume.
		PodReplacementPolicy: new(batchv1.Failed),
		PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
			Action:      batchv1.PodFailurePolicyActionFailJob,
			OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: batchv1.PodFailurePolicyOnExitCodesOpIn, Values: []int32{exitHopeless}},
		}}},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{labelJobOf: cluster.Name}}, Spec: pod},
	}
}

func claimVolume(name, claim string) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}}
}

// jobServer returns the server of a Job's own, which is up before the next container starts.
func jobServer(cluster *v1.MySQLCluster, mounts []corev1.VolumeMount, args ...string) corev1.Container {
	member := serverContainer(cluster)
	started := *member.ReadinessProbe
	// A large snapshot may take hours to recover.
	started.PeriodSeconds, started.FailureThreshold = 1, 24*60*60
	return corev1.Container{
		Name: mysqld.Container, Image: member.Image, SecurityContext: member.SecurityContext,
		RestartPolicy: new(corev1.ContainerRestartPolicyAlways), StartupProbe: &started,
		Args: append([]string{
			"--server-id=99", "--event-scheduler=OFF", "--relay-log-space-limit=0", "--binlog-encryption=OFF", "--loose-validate_password.policy=LOW",
		}, args...),
		VolumeMounts: append([]corev1.VolumeMount{{Name: "config", MountPath: configDir, ReadOnly: true}}, mounts...),
	}
}

// jobContainer returns one that runs the operator's own program.
func (r *reconciler) jobContainer(order backup.Order, mounts []corev1.VolumeMount) corev1.Container {
	argument, err := json.Marshal(order)
	utilruntime.Must(err)
	container := corev1.Container{
		Name: string(order.Stage), Image: r.jobImage, Args: []string{JobCommand, string(argument)},
		VolumeMounts:    append([]corev1.VolumeMount{{Name: "passwords", MountPath: backup.PasswordsDir, ReadOnly: true}}, mounts...),
		SecurityContext: unprivileged(),
	}
	if s3 := order.Store.S3; s3 != nil {
		container.EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: s3.SecretName}}}}
	} else {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: "store", MountPath: backup.StoreDir, ReadOnly: order.Stage != backup.Take})
	}
	return container
}
