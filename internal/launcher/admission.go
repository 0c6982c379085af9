package launcher

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
)

const (
	validatingKind = "ValidatingWebhookConfiguration"
	mutatingKind   = "MutatingWebhookConfiguration"

	defaultWebhookPort = 9443

	// A canary refuses a ConfigMap that has canaryLabel, with canaryTrap in its message.
	canaryLabel = markerGroup + "/canary"
	canaryTrap  = "seatrialCanary"
)

// assumeWebhook takes a scenario's only controller to be the server of its `webhooks`.
func (l *Launcher) assumeWebhook() {
	if len(l.options.Webhooks) == 0 || len(l.controllers) != 1 || l.controllers[0].spec.Webhook != nil {
		return
	}
	l.controllers[0].serveWebhooksOn(defaultWebhookPort)
}

func (c *controller) serveWebhooksOn(port int) {
	c.spec.Webhook = &scenario.Webhook{Port: port}
	for _, r := range c.replicas {
		r.spec.Webhook = c.spec.Webhook
	}
}

// installWebhooks points the scenario's webhooks at their controllers, and
// returns once the API server calls them.
func (l *Launcher) installWebhooks(ctx context.Context) error {
	if err := l.installConversions(ctx); err != nil {
		return err
	}
	installed := 0
	// Validating ones go first: a mutating one that nobody serves yet would keep their canary from being asked.
	for _, kind := range []string{validatingKind, mutatingKind} {
		before := installed
		for _, object := range l.options.Webhooks {
			if object.GetKind() != kind {
				continue
			}
			if err := l.installAdmission(ctx, object); err != nil {
				return err
			}
			installed++
		}
		if installed > before {
			if err := l.awaitAdmission(ctx, kind); err != nil {
				return fmt.Errorf("install the %ss: %w", kind, err)
			}
		}
	}
	if installed == 0 && len(l.options.Webhooks) > 0 {
		return l.options.Webhooks[0].Position.Errorf("`webhooks` holds no %s or %s", validatingKind, mutatingKind)
	}
	return nil
}

func (l *Launcher) installAdmission(ctx context.Context, object manifest.Object) error {
	if version := admissionv1.SchemeGroupVersion.String(); object.GetAPIVersion() != version {
		return object.Position.Errorf("a %s must be %s, not %s", object.GetKind(), version, object.GetAPIVersion())
	}
	// A mutating configuration has every field that a validating one has.
	configuration, err := manifest.As[admissionv1.MutatingWebhookConfiguration](object)
	if err != nil {
		return err
	}
	configuration.ObjectMeta = metav1.ObjectMeta{Name: configuration.Name, Labels: l.withOwnLabels(configuration.Labels), Annotations: l.injections(configuration.Annotations)}
	if !l.options.Isolated {
		configuration.Name += "." + l.options.Namespace
	}
	for at := range configuration.Webhooks {
		hook := &configuration.Webhooks[at]
		if hook.ClientConfig, err = l.route(ctx, hook.ClientConfig, object.Position); err != nil {
			return err
		}
		if !l.options.Isolated {
			l.confine(hook)
		}
	}
	err = l.createAdmission(ctx, object.GetKind(), configuration)
	if apierrors.IsInvalid(err) || apierrors.IsAlreadyExists(err) {
		return object.Position.Errorf("%w", err)
	}
	return err
}

// confine keeps a webhook to the run's namespace.
func (l *Launcher) confine(hook *admissionv1.MutatingWebhook) {
	if hook.NamespaceSelector == nil {
		hook.NamespaceSelector = &metav1.LabelSelector{}
	}
	hook.NamespaceSelector.MatchExpressions = append(hook.NamespaceSelector.MatchExpressions, metav1.LabelSelectorRequirement{
		Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: []string{l.options.Namespace},
	})
	// A namespace selector lets every cluster-scoped object through.
	hook.Rules = slices.DeleteFunc(hook.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return rule.Scope != nil && *rule.Scope == admissionv1.ClusterScope
	})
	for at := range hook.Rules {
		hook.Rules[at].Scope = new(admissionv1.NamespacedScope)
	}
}

func (l *Launcher) createAdmission(ctx context.Context, kind string, configuration *admissionv1.MutatingWebhookConfiguration) (err error) {
	client := l.client.AdmissionregistrationV1()
	if kind == mutatingKind {
		_, err = client.MutatingWebhookConfigurations().Create(ctx, configuration, creation)
		return err
	}
	validating := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: configuration.ObjectMeta}
	for _, hook := range configuration.Webhooks {
		validating.Webhooks = append(validating.Webhooks, admissionv1.ValidatingWebhook{
			Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules,
			FailurePolicy: hook.FailurePolicy, MatchPolicy: hook.MatchPolicy, MatchConditions: hook.MatchConditions,
			NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector,
			SideEffects: hook.SideEffects, TimeoutSeconds: hook.TimeoutSeconds, AdmissionReviewVersions: hook.AdmissionReviewVersions,
		})
	}
	_, err = client.ValidatingWebhookConfigurations().Create(ctx, validating, creation)
	return err
}

// awaitAdmission adds a canary after the configurations of a kind. The API server
// learns of them in order, so once the canary refuses a dry run, all are in
// effect. Its condition fails to evaluate, which refuses without a call.
func (l *Launcher) awaitAdmission(ctx context.Context, kind string) error {
	// Mutating webhooks are called in the order of their configurations' names.
	meta := l.ownMeta("0.canary." + l.options.Namespace)
	selector := map[string]string{canaryLabel: kind, launchLabel: l.launchName()}
	hook := admissionv1.MutatingWebhook{
		Name:                    "canary." + markerGroup,
		ClientConfig:            admissionv1.WebhookClientConfig{URL: new("https://never-called.invalid")},
		Rules:                   []admissionv1.RuleWithOperations{canaryRule()},
		ObjectSelector:          &metav1.LabelSelector{MatchLabels: selector},
		MatchConditions:         []admissionv1.MatchCondition{{Name: "trap", Expression: "object." + canaryTrap + " == 1"}},
		SideEffects:             new(admissionv1.SideEffectClassNone),
		AdmissionReviewVersions: []string{"v1"},
	}
	l.confine(&hook)
	if err := l.createAdmission(ctx, kind, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admissionv1.MutatingWebhook{hook}}); err != nil {
		return err
	}
	return l.awaitRefusal(ctx, selector, canaryTrap)
}

func canaryRule() admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
	}
}

// awaitRefusal returns once a dry run of a ConfigMap with the labels is refused, with one of the marks in the message.
func (l *Launcher) awaitRefusal(ctx context.Context, labels map[string]string, marks ...string) error {
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "canary." + markerGroup, Labels: labels}}
	return awaitEffect(ctx, func(ctx context.Context) (bool, error) {
		_, err := l.client.CoreV1().ConfigMaps(l.options.Namespace).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil && slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(err.Error(), mark) }), nil
	})
}
