package check

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// PodSelector gives the selector by which a Service or a workload chooses its pods.
func PodSelector(object *Object) (string, error) {
	var service struct {
		Spec struct{ Selector map[string]string }
	}
	if json.Unmarshal(object.Object, &service) == nil && len(service.Spec.Selector) > 0 {
		return labels.FormatLabels(service.Spec.Selector), nil
	}
	var workload struct {
		Spec struct{ Selector *metav1.LabelSelector }
	}
	if json.Unmarshal(object.Object, &workload) == nil && workload.Spec.Selector != nil {
		if selector, err := metav1.LabelSelectorAsSelector(workload.Spec.Selector); err == nil && !selector.Empty() {
			return selector.String(), nil
		}
	}
	return "", fmt.Errorf("%s is not a pod, and has no spec.selector that chooses any", object.Key)
}
