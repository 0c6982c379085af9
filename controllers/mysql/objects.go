package mysql

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

const (
	clusterKind   = "MySQLCluster"
	optionFileKey = "my.cnf"
	preludeKey    = "prelude.sh"
	portName      = "mysql"
)

func clusterLabels(cluster *v1.MySQLCluster) map[string]string {
	return map[string]string{v1.LabelCluster: cluster.Name}
}

func ownedMeta(cluster *v1.MySQLCluster, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: cluster.Namespace, Name: name, Labels: clusterLabels(cluster),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(cluster, v1.GroupVersion.WithKind(clusterKind))},
	}
}

func configMap(cluster *v1.MySQLCluster, optionFile string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: ownedMeta(cluster, cluster.Name), Data: map[string]string{optionFileKey: optionFile, preludeKey: mysqld.Prelude()}}
}

func syncConfigMap(have, want *corev1.ConfigMap) { have.Data, have.BinaryData = want.Data, nil }

func services(cluster *v1.MySQLCluster) []*corev1.Service {
	service := func(suffix string, selector map[string]string) *corev1.Service {
		return &corev1.Service{ObjectMeta: ownedMeta(cluster, cluster.Name+suffix), Spec: corev1.ServiceSpec{
			Selector: overlay(clusterLabels(cluster), selector),
			Ports:    []corev1.ServicePort{{Name: portName, Protocol: corev1.ProtocolTCP, Port: mysqld.Port, TargetPort: intstr.FromInt32(mysqld.Port)}},
		}}
	}
	headless := service("", nil)
	headless.Spec.ClusterIP, headless.Spec.PublishNotReadyAddresses = corev1.ClusterIPNone, true
	return []*corev1.Service{
		headless,
		service("-primary", map[string]string{v1.LabelRole: v1.RolePrimary}),
		service("-replica", map[string]string{v1.LabelRole: v1.RoleReplica, v1.LabelReadable: "true"}),
	}
}

// syncService leaves a Service's type, and the node ports that go with it, to the user.
func syncService(have, want *corev1.Service) {
	have.Spec.Selector, have.Spec.PublishNotReadyAddresses = want.Spec.Selector, want.Spec.PublishNotReadyAddresses
	ports := append([]corev1.ServicePort(nil), have.Spec.Ports...)
	for i := range ports {
		ports[i].NodePort = 0
	}
	if !equality.Semantic.DeepEqual(ports, want.Spec.Ports) {
		have.Spec.Ports = want.Spec.Ports
	}
}

// disruptionBudget lets one member go at a time, a lone one too, so that it never blocks a drain for good.
func disruptionBudget(cluster *v1.MySQLCluster) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: ownedMeta(cluster, cluster.Name), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector:       &metav1.LabelSelector{MatchLabels: clusterLabels(cluster)},
		MaxUnavailable: new(intstr.FromInt32(1)),
	}}
}

func syncDisruptionBudget(have, want *policyv1.PodDisruptionBudget) { have.Spec = want.Spec }
