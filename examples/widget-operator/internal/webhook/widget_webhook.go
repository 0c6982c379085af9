// Package webhook gives Widgets a default color, and keeps them from shrinking to nothing.
package webhook

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	examplev1 "github.com/seatrial/seatrial/examples/widget-operator/api/v1"
)

// +kubebuilder:webhook:path=/mutate-example-com-v1-widget,mutating=true,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=create,versions=v1,name=mwidget.example.com,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-example-com-v1-widget,mutating=false,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=update,versions=v1,name=vwidget.example.com,admissionReviewVersions=v1

// SetupWithManager has the manager serve both webhooks.
func SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(manager, &examplev1.Widget{}).WithDefaulter(rules{}).WithValidator(rules{}).Complete()
}

type rules struct{}

func (rules) Default(_ context.Context, widget *examplev1.Widget) error {
	if widget.Spec.Color == "" {
		widget.Spec.Color = "grey"
	}
	return nil
}

func (rules) ValidateUpdate(_ context.Context, before, after *examplev1.Widget) (admission.Warnings, error) {
	if before.Spec.Size > 0 && after.Spec.Size == 0 {
		return nil, errors.New("a widget that has pods must keep one")
	}
	return nil, nil
}

func (rules) ValidateCreate(context.Context, *examplev1.Widget) (admission.Warnings, error) {
	return nil, nil
}

func (rules) ValidateDelete(context.Context, *examplev1.Widget) (admission.Warnings, error) {
	return nil, nil
}
