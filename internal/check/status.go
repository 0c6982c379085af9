package check

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ConditionMismatch says why an object's status condition is not as wanted, or "" if it is.
// A condition that was observed at an earlier generation does not count. As with
// `kubectl wait`, case does not matter.
func ConditionMismatch(object map[string]any, conditionType, status string) string {
	wanted := fmt.Sprintf("condition %s: want %s, got ", conditionType, status)
	var others []string
	for _, condition := range statusConditions(object) {
		if found := text(condition, "type"); !strings.EqualFold(found, conditionType) {
			others = append(others, found)
			continue
		}
		got := text(condition, "status")
		if !strings.EqualFold(got, status) {
			return wanted + got + reason(condition)
		}
		generation, _, _ := unstructured.NestedInt64(object, "metadata", "generation")
		if observed, known := observedGeneration(object, condition); known && observed < generation {
			return wanted + fmt.Sprintf("%s, but for generation %d of %d", got, observed, generation)
		}
		return ""
	}
	if len(others) == 0 {
		return wanted + "no conditions"
	}
	return wanted + "only " + strings.Join(others, ", ")
}

func statusConditions(object map[string]any) []map[string]any {
	listed, _, _ := unstructured.NestedFieldNoCopy(object, "status", "conditions")
	items, _ := listed.([]any)
	conditions := make([]map[string]any, len(items))
	for i, item := range items {
		conditions[i], _ = item.(map[string]any)
	}
	return conditions
}

func observedGeneration(object, condition map[string]any) (int64, bool) {
	if observed, found, _ := unstructured.NestedInt64(condition, "observedGeneration"); found {
		return observed, true
	}
	observed, found, _ := unstructured.NestedInt64(object, "status", "observedGeneration")
	return observed, found
}

func reason(condition map[string]any) string {
	why := strings.Trim(text(condition, "reason")+": "+text(condition, "message"), ": ")
	if why == "" {
		return ""
	}
	return " (" + why + ")"
}

func text(fields map[string]any, name string) string {
	value, _ := fields[name].(string)
	return value
}
