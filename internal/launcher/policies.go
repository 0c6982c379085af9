package launcher

import (
	"context"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

// isAdmissionPolicy is true of their bindings too.
func isAdmissionPolicy(o manifest.Object) bool {
	return o.GroupVersionKind().Group == admissionv1.GroupName && strings.Contains(o.GetKind(), "AdmissionPolicy")
}

// confinePolicy keeps a policy's binding to a run's namespace, and to that run's copy of the policy.
// What is malformed stays so, for the API server to refuse.
func confinePolicy(binding manifest.Object, namespace string) {
	name, found, _ := unstructured.NestedString(binding.Object, "spec", "policyName")
	if !found {
		return
	}
	_ = unstructured.SetNestedField(binding.Object, name+"."+namespace, "spec", "policyName")
	path := []string{"spec", "matchResources", "namespaceSelector", "matchExpressions"}
	expressions, _, _ := unstructured.NestedSlice(binding.Object, path...)
	own := map[string]any{"key": corev1.LabelMetadataName, "operator": string(metav1.LabelSelectorOpIn), "values": []any{namespace}}
	for depth := 2; depth < len(path); depth++ {
		if value, _, _ := unstructured.NestedFieldNoCopy(binding.Object, path[:depth]...); value == nil {
			unstructured.RemoveNestedField(binding.Object, path[:depth]...)
		}
	}
	_ = unstructured.SetNestedSlice(binding.Object, append(expressions, own), path...)
}

// installPolicies creates the installation's admission policies, and returns once the API server
// enforces them. It learns of them in order, so a canary that is made last is the last to refuse.
func (l *Launcher) installPolicies(ctx context.Context) error {
	if len(l.options.Installed.matching(isAdmissionPolicy)) == 0 {
		return nil
	}
	if err := l.options.Installed.createAll(ctx, policyStage); err != nil {
		return err
	}
	meta := l.ownMeta("canary." + l.options.Namespace)
	selector := map[string]string{canaryLabel: meta.Name, launchLabel: l.launchName()}
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			ObjectSelector: &metav1.LabelSelector{MatchLabels: selector},
			ResourceRules:  []admissionv1.NamedRuleWithOperations{{RuleWithOperations: canaryRule()}},
		},
		Validations: []admissionv1.Validation{{Expression: "false", Message: canaryTrap}},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
	client := l.client.AdmissionregistrationV1()
	_, err := client.ValidatingAdmissionPolicies().Create(ctx, policy, creation)
	if err == nil {
		_, err = client.ValidatingAdmissionPolicyBindings().Create(ctx, binding, creation)
	}
	if err == nil {
		// Of several refusals only one is told, and a policy of the installation's may refuse the canary too.
		err = l.awaitRefusal(ctx, selector, canaryTrap, l.ownPolicyMark())
	}
	if err != nil {
		return fmt.Errorf("install the admission policies: %w", err)
	}
	return nil
}

// ownPolicyMark is in the refusals of this run's policies.
func (l *Launcher) ownPolicyMark() string {
	if l.options.Isolated {
		return "ValidatingAdmissionPolicy '"
	}
	return "." + l.options.Namespace + "' with binding"
}
