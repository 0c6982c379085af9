package manifest

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// Is reports whether the object is of one of the kinds, each written as Kind.group.
func (o Object) Is(kinds ...string) bool {
	return slices.Contains(kinds, o.GroupVersionKind().GroupKind().String())
}

// IsCRD reports whether the object defines a kind.
func (o Object) IsCRD() bool { return o.Is("CustomResourceDefinition.apiextensions.k8s.io") }

// IsWorkload reports whether a controller can run as the object.
func (o Object) IsWorkload() bool {
	return o.Is("Deployment.apps", "StatefulSet.apps", "DaemonSet.apps")
}

// IsWebhookConfiguration reports whether the object configures admission webhooks.
func (o Object) IsWebhookConfiguration() bool {
	return o.Is("ValidatingWebhookConfiguration."+admissionv1.GroupName, "MutatingWebhookConfiguration."+admissionv1.GroupName)
}

// Ref gives kind/name.
func (o Object) Ref() string { return strings.ToLower(o.GetKind()) + "/" + o.GetName() }

// As fills a typed object from a manifest's.
func As[T any](object Object) (*T, error) {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return nil, object.Position.Errorf("invalid %s: %w", object.GetKind(), err)
	}
	return typed, nil
}

// Workloads returns those that answer to a name, or to kind/name.
func Workloads(objects []Object, name string) []Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool {
		return !o.IsWorkload() || o.GetName() != name && !strings.EqualFold(o.Ref(), name)
	})
}

// APIVersions gives GROUP/VERSION and GROUP/VERSION/KIND for all that the CRDs among the objects serve.
func APIVersions(objects []Object) (served []string) {
	for _, crd := range objects {
		if !crd.IsCRD() {
			continue
		}
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		for _, version := range mapsAt(crd.Object, "spec", "versions") {
			if name, _ := version["name"].(string); version["served"] != false {
				served = append(served, group+"/"+name, group+"/"+name+"/"+kind)
			}
		}
	}
	return served
}

// StorageVersion gives the version in which a CRD's objects are stored.
func (o Object) StorageVersion() (name string) {
	for _, version := range mapsAt(o.Object, "spec", "versions") {
		if version["storage"] == true {
			name, _ = version["name"].(string)
		}
	}
	return name
}

// mapsAt gives the items of a list, without the cost of a copy.
func mapsAt(content map[string]any, path ...string) (items []map[string]any) {
	value, _, _ := unstructured.NestedFieldNoCopy(content, path...)
	list, _ := value.([]any)
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			items = append(items, fields)
		}
	}
	return items
}

// Webhook is one for admission or conversion, and what serves it.
type Webhook struct {
	// In is the configuration or the CRD.
	In     Object
	Client admissionv1.WebhookClientConfig
	// Workload is the one that its Service selects, and Port that of its pods. They are zero if the objects have no such Service.
	Workload *Object
	Port     int
}

// Webhooks lists those that are configured among the objects. What is malformed is left for the API server to refuse.
func Webhooks(objects []Object) (hooks []Webhook) {
	for _, object := range objects {
		var written []map[string]any
		if object.IsWebhookConfiguration() {
			written = mapsAt(object.Object, "webhooks")
		} else if conversion, found, _ := unstructured.NestedMap(object.Object, "spec", "conversion", "webhook"); found && object.IsCRD() {
			written = append(written, conversion)
		}
		for _, fields := range written {
			hook := Webhook{In: object}
			client, _ := fields["clientConfig"].(map[string]any)
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(client, &hook.Client)
			if service := hook.Client.Service; service != nil {
				hook.Workload, hook.Port = behind(objects, service.Name, ptr.Deref(service.Port, 443))
			}
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// behind gives the workload to which a port of a Service leads, and the port there.
func behind(objects []Object, name string, port int32) (*Object, int) {
	at := slices.IndexFunc(objects, func(o Object) bool { return o.Is("Service") && o.GetName() == name })
	if at < 0 {
		return nil, 0
	}
	service, err := As[corev1.Service](objects[at])
	if err != nil || len(service.Spec.Selector) == 0 {
		return nil, 0
	}
	var selected *Object
	for _, object := range objects {
		if !object.IsWorkload() {
			continue
		}
		workload, err := As[appsv1.Deployment](object)
		if err != nil || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(workload.Spec.Template.Labels)) {
			continue
		}
		target, declared := targetPort(service, port, &workload.Spec.Template.Spec)
		// Of several that share their labels, it is the one which says that it has the port.
		if declared {
			return &object, target
		}
		selected = cmp.Or(selected, &object)
	}
	target, _ := targetPort(service, port, &corev1.PodSpec{})
	return selected, target
}

// targetPort is zero if the Service lacks the port, or names one that the pod lacks.
func targetPort(service *corev1.Service, port int32, pod *corev1.PodSpec) (number int, declared bool) {
	at := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
	if at < 0 {
		return 0, false
	}
	target := service.Spec.Ports[at].TargetPort
	if target.StrVal == "" {
		number = int(cmp.Or(target.IntVal, port))
	}
	for _, container := range pod.Containers {
		for _, p := range container.Ports {
			if int(p.ContainerPort) == number || p.Name != "" && p.Name == target.StrVal {
				return int(p.ContainerPort), true
			}
		}
	}
	return number, false
}
