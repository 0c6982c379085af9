// Package projection turns a pod's references to ConfigMaps, Secrets and its own
// fields into environment variables and files, with the kubelet's rules and its
// words for what is missing.
package projection

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Sources is what a pod may refer to.
type Sources struct {
	// Pod has its addresses in its status.
	Pod *corev1.Pod
	// Allocatable is the node's, and stands in for a limit that is not set.
	Allocatable corev1.ResourceList
	// ConfigMap and Secret look in the pod's namespace, and return nil for what is not there.
	ConfigMap func(name string) *corev1.ConfigMap
	Secret    func(name string) *corev1.Secret
	Token     func(*corev1.ServiceAccountTokenProjection) (string, error)
}

// data is the content of a ConfigMap or a Secret. It is nil for one that is optional and missing.
type data map[string][]byte

func (s Sources) configMap(name string, optional *bool, binary bool) (data, error) {
	object := s.ConfigMap(name)
	if object == nil {
		return nil, missing(optional, "configmap %q not found", name)
	}
	content := data{}
	for key, value := range object.Data {
		content[key] = []byte(value)
	}
	if binary {
		maps.Copy(content, object.BinaryData)
	}
	return content, nil
}

func (s Sources) secret(name string, optional *bool) (data, error) {
	object := s.Secret(name)
	if object == nil {
		return nil, missing(optional, "secret %q not found", name)
	}
	return object.Data, nil
}

// missing is an error unless the reference is optional.
func missing(optional *bool, format string, args ...any) error {
	if optional != nil && *optional {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func (s Sources) field(path string) (string, error) {
	pod := s.Pod
	if field, key, ok := strings.Cut(strings.TrimSuffix(path, "']"), "['"); ok {
		switch field {
		case "metadata.labels":
			return pod.Labels[key], nil
		case "metadata.annotations":
			return pod.Annotations[key], nil
		}
	}
	switch path {
	case "metadata.name":
		return pod.Name, nil
	case "metadata.namespace":
		return pod.Namespace, nil
	case "metadata.uid":
		return string(pod.UID), nil
	case "metadata.labels":
		return formatMap(pod.Labels), nil
	case "metadata.annotations":
		return formatMap(pod.Annotations), nil
	case "spec.nodeName", "spec.host":
		return pod.Spec.NodeName, nil
	case "spec.serviceAccountName":
		return pod.Spec.ServiceAccountName, nil
	case "status.podIP", "status.podIPs":
		return pod.Status.PodIP, nil
	case "status.hostIP", "status.hostIPs":
		return pod.Status.HostIP, nil
	}
	return "", fmt.Errorf("unsupported fieldPath: %s", path)
}

func formatMap(m map[string]string) string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		lines = append(lines, key+"="+strconv.Quote(m[key]))
	}
	return strings.Join(lines, "\n")
}

// resourceField reads a request or a limit; container is whose, if the selector does not say.
func (s Sources) resourceField(selector *corev1.ResourceFieldSelector, container string) (string, error) {
	if selector.ContainerName != "" {
		container = selector.ContainerName
	}
	all := slices.Concat(s.Pod.Spec.InitContainers, s.Pod.Spec.Containers)
	i := slices.IndexFunc(all, func(c corev1.Container) bool { return c.Name == container })
	if i < 0 {
		return "", fmt.Errorf("container %s not found", container)
	}
	side, written, _ := strings.Cut(selector.Resource, ".")
	name := corev1.ResourceName(written)
	amount := all[i].Resources.Requests[name]
	if side == "limits" {
		if amount = all[i].Resources.Limits[name]; amount.IsZero() {
			amount = s.Allocatable[name]
		}
	}
	divisor := selector.Divisor
	if divisor.IsZero() {
		divisor = resource.MustParse("1")
	}
	quotient := float64(amount.Value()) / float64(divisor.Value())
	if name == corev1.ResourceCPU {
		quotient = float64(amount.MilliValue()) / float64(divisor.MilliValue())
	}
	return strconv.FormatInt(int64(math.Ceil(quotient)), 10), nil
}
