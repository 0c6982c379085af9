package apps

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// Each function here sets the fields that a release decides, on a new object or
// on a stored one. It leaves the rest, and spells out what the API server would
// default, so that an object which is up to date comes out unchanged.

const (
	// annotationConfig on a pod template makes an Upgrade replace pods whose environment is out of date.
	annotationConfig = "seatrial.dev/config-hash"
	configVolume     = "config"
	configDirectory  = "/etc/app"
	portName         = "main"
)

func selector(app string) map[string]string { return map[string]string{v1.LabelApp: app} }

func shapeReplicas(object client.Object, release v1.Release) {
	switch w := object.(type) {
	case *appsv1.Deployment:
		w.Spec.Replicas = release.Replicas
	case *appsv1.StatefulSet:
		w.Spec.Replicas = release.Replicas
	}
}

func shapeWorkload(object client.Object, release v1.Release) {
	shapeReplicas(object, release)
	name := object.GetName()
	switch w := object.(type) {
	case *appsv1.Deployment:
		w.Spec.Selector = &metav1.LabelSelector{MatchLabels: selector(name)}
		shapePods(&w.Spec.Template, name, release)
	case *appsv1.StatefulSet:
		w.Spec.Selector = &metav1.LabelSelector{MatchLabels: selector(name)}
		w.Spec.ServiceName = name
		// Under OrderedReady, a pod that never gets ready also blocks the way back.
		w.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		shapePods(&w.Spec.Template, name, release)
	}
}

func shapePods(template *corev1.PodTemplateSpec, name string, release v1.Release) {
	metav1.SetMetaDataLabel(&template.ObjectMeta, v1.LabelApp, name)
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, annotationConfig, hash(release.Config))

	// The ConfigMap is optional and always mounted, so that one which comes or goes restarts nothing.
	config := corev1.LocalObjectReference{Name: name}
	*element(&template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == configVolume }) = corev1.Volume{
		Name: configVolume,
		VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: config, Optional: new(true), DefaultMode: new(corev1.ConfigMapVolumeSourceDefaultMode),
		}},
	}

	container := element(&template.Spec.Containers, func(c corev1.Container) bool { return c.Name == name })
	container.Name, container.Image = name, release.Image
	container.EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: config, Optional: new(true)}}}
	*element(&container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == configVolume }) = corev1.VolumeMount{
		Name: configVolume, MountPath: configDirectory, ReadOnly: true,
	}
	container.Ports, container.ReadinessProbe = nil, nil
	if release.Port != 0 {
		container.Ports = []corev1.ContainerPort{{Name: portName, ContainerPort: release.Port, Protocol: corev1.ProtocolTCP}}
		container.ReadinessProbe = &corev1.Probe{
			ProbeHandler:   corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(release.Port)}},
			TimeoutSeconds: 1, PeriodSeconds: 2, SuccessThreshold: 1, FailureThreshold: 3,
		}
	}
}

// element returns the first element that matches, or else a new one at the end.
func element[T any](list *[]T, matches func(T) bool) *T {
	i := slices.IndexFunc(*list, matches)
	if i < 0 {
		i, *list = len(*list), append(*list, *new(T))
	}
	return &(*list)[i]
}

func hash(config map[string]string) string {
	sum := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(config)) {
		fmt.Fprintf(sum, "%q=%q\n", key, config[key])
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

func shapeService(service *corev1.Service, release v1.Release) {
	service.Spec.Selector = selector(service.Name)
	port := element(&service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == portName })
	port.Name, port.Protocol = portName, corev1.ProtocolTCP
	port.Port, port.TargetPort = release.Port, intstr.FromInt32(release.Port)
}

// shapeIngress makes a rule for each host, in the order in which they first appear.
func shapeIngress(ingress *networkingv1.Ingress, release v1.Release) {
	ingress.Spec.Rules = nil
	for _, route := range release.Routes {
		rule := element(&ingress.Spec.Rules, func(r networkingv1.IngressRule) bool { return r.Host == route.Host })
		if rule.HTTP == nil {
			rule.Host, rule.HTTP = route.Host, new(networkingv1.HTTPIngressRuleValue)
		}
		rule.HTTP.Paths = append(rule.HTTP.Paths, networkingv1.HTTPIngressPath{
			Path: route.Path, PathType: new(networkingv1.PathTypePrefix),
			Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
				Name: ingress.Name, Port: networkingv1.ServiceBackendPort{Number: release.Port},
			}},
		})
	}
}
