package mysql

import (
	"crypto/sha256"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
	"github.com/seatrial/seatrial/controllers/mysql/internal/clustering"
)

const (
	// annotationConfig makes a change of my.cnf a change of the pod template.
	annotationConfig = "seatrial.dev/config-hash"
	// mysqlUser is the image's user and group.
	mysqlUser = 999
	// handoverSeconds is how long a terminating pod's server is spared SIGTERM, so
	// that it can hand over. The operator shuts it down as soon as it has.
	handoverSeconds = 15
	graceSeconds    = 300

	configDir = "/etc/mysql/conf.d"
	tlsDir    = "/etc/mysql/tls"
)

// statefulSet never restarts a pod itself: the cluster's loop does, in a safe order.
func statefulSet(cluster *v1.MySQLCluster, optionFile, authority string) *appsv1.StatefulSet {
	replicas := int32(clustering.MemberCount(cluster))
	if cluster.Spec.Offline {
		replicas = 0
	}
	set := &appsv1.StatefulSet{ObjectMeta: ownedMeta(cluster, cluster.Name), Spec: appsv1.StatefulSetSpec{
		Replicas:            &replicas,
		ServiceName:         cluster.Name,
		Selector:            &metav1.LabelSelector{MatchLabels: clusterLabels(cluster)},
		PodManagementPolicy: appsv1.ParallelPodManagement,
		UpdateStrategy:      appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
		PersistentVolumeClaimRetentionPolicy: &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
			WhenDeleted: appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
			WhenScaled:  appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
		},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{
				Labels: overlay(clusterLabels(cluster), map[string]string{v1.LabelReadable: "true"}),
				Annotations: map[string]string{
					annotationConfig: fmt.Sprintf("%.8x", sha256.Sum256([]byte(optionFile))), mysqld.AnnotationAuthority: authority,
				},
			},
			Spec: podSpec(cluster),
		},
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: mysqld.DataVolume}, Spec: claimSpec(cluster)}},
	}}
	set.Annotations = map[string]string{clustering.AnnotationGeneration: strconv.FormatInt(cluster.Generation, 10)}
	return set
}

// syncStatefulSet keeps what the API server has filled in, and the annotation of `kubectl rollout restart`.
func syncStatefulSet(have, want *appsv1.StatefulSet) {
	have.Spec.Replicas, have.Spec.UpdateStrategy = want.Spec.Replicas, want.Spec.UpdateStrategy
	have.Spec.PersistentVolumeClaimRetentionPolicy = want.Spec.PersistentVolumeClaimRetentionPolicy
	from, to := &want.Spec.Template, &have.Spec.Template
	to.Labels, to.Annotations = overlay(to.Labels, from.Labels), overlay(to.Annotations, from.Annotations)
	if !equality.Semantic.DeepDerivative(from.Spec, to.Spec) {
		to.Spec = from.Spec
	}
	// A derivative may have more, and so would hide a limit that was taken away.
	to.Spec.Containers[0].Resources = from.Spec.Containers[0].Resources
}

func podSpec(cluster *v1.MySQLCluster) corev1.PodSpec {
	return corev1.PodSpec{
		Containers:                    []corev1.Container{serverContainer(cluster)},
		AutomountServiceAccountToken:  new(false),
		EnableServiceLinks:            new(false),
		TerminationGracePeriodSeconds: new(int64(graceSeconds)),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(mysqlUser)), RunAsGroup: new(int64(mysqlUser)),
			FSGroup: new(int64(mysqlUser)), FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
				apart(cluster, corev1.LabelHostname, 100), apart(cluster, corev1.LabelTopologyZone, 50),
			},
		}},
		Volumes: []corev1.Volume{
			configVolume(cluster),
			{Name: "accounts", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
				SecretName: cluster.Name, Items: []corev1.KeyToPath{{Key: mysqld.InitScriptKey, Path: mysqld.InitScriptKey}},
			}}},
			{Name: "tls", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: cluster.Name + mysqld.CertificateSuffix}}},
		},
	}
}

func configVolume(cluster *v1.MySQLCluster) corev1.Volume {
	return corev1.Volume{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		LocalObjectReference: corev1.LocalObjectReference{Name: cluster.Name},
	}}}
}

// firstStartEnv is what the image's entrypoint needs for an empty data directory.
func firstStartEnv(secret string) []corev1.EnvVar {
	return []corev1.EnvVar{
		{Name: "MYSQL_ROOT_PASSWORD", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
			LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Key: mysqld.Root.Key(),
		}}},
		// Loading the time zones would give each server transactions of its own.
		{Name: "MYSQL_INITDB_SKIP_TZINFO", Value: "1"},
	}
}

func unprivileged() *corev1.SecurityContext {
	return &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}
}

func apart(cluster *v1.MySQLCluster, topologyKey string, weight int32) corev1.WeightedPodAffinityTerm {
	return corev1.WeightedPodAffinityTerm{Weight: weight, PodAffinityTerm: corev1.PodAffinityTerm{
		TopologyKey: topologyKey, LabelSelector: &metav1.LabelSelector{MatchLabels: clusterLabels(cluster)},
	}}
}

func serverContainer(cluster *v1.MySQLCluster) corev1.Container {
	return corev1.Container{
		Name:  mysqld.Container,
		Image: cluster.Spec.Image,
		Args: []string{
			mysqld.ServerIDOption("ORDINAL"),
			// Not in my.cnf, which a pod that has yet to be given these files reads too.
			"--ssl-ca=" + tlsDir + "/" + mysqld.AuthorityKey, "--ssl-cert=" + tlsDir + "/" + corev1.TLSCertKey, "--ssl-key=" + tlsDir + "/" + corev1.TLSPrivateKeyKey,
		},
		Resources: cluster.Spec.Resources,
		Ports:     []corev1.ContainerPort{{Name: portName, ContainerPort: mysqld.Port}},
		Env: append(firstStartEnv(cluster.Name),
			corev1.EnvVar{Name: "ORDINAL", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{
				FieldPath: "metadata.labels['" + appsv1.PodIndexLabel + "']",
			}}},
			corev1.EnvVar{Name: "BASH_ENV", Value: configDir + "/" + preludeKey},
		),
		VolumeMounts: []corev1.VolumeMount{
			{Name: mysqld.DataVolume, MountPath: "/var/lib/mysql"},
			{Name: "config", MountPath: configDir, ReadOnly: true},
			{Name: "accounts", MountPath: "/docker-entrypoint-initdb.d", ReadOnly: true},
			{Name: "tls", MountPath: tlsDir, ReadOnly: true},
		},
		// Every number is given, as a default would differ from the zero that it replaces.
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(mysqld.Port)}},
			PeriodSeconds: 2, TimeoutSeconds: 2, SuccessThreshold: 1, FailureThreshold: 3,
		},
		Lifecycle:       &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: handoverSeconds}}},
		SecurityContext: unprivileged(),
	}
}
