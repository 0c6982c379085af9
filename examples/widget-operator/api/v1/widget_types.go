package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WidgetSpec is what the user asks for.
type WidgetSpec struct {
	// Size is the number of pods.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:default=1
	// +optional
	Size int32 `json:"size"`
	// Color goes into the widget's configuration.
	// +optional
	Color string `json:"color,omitempty"`
}

// WidgetStatus is what the operator last saw.
type WidgetStatus struct {
	// SecretName names the Secret that holds the widget's password.
	// +optional
	SecretName string `json:"secretName,omitempty"`
	// ReadyPods is the number of pods that are ready.
	// +optional
	ReadyPods int32 `json:"readyPods"`
	// CheckedAt is set only by the hot-loop bug.
	// +optional
	CheckedAt *metav1.MicroTime `json:"checkedAt,omitempty"`
	// Conditions holds Ready.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Widget is a set of pods with a password, a configuration and stored data.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Size,type=integer,JSONPath=`.spec.size`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	Spec   WidgetSpec   `json:"spec,omitempty"`
	Status WidgetStatus `json:"status,omitempty"`
}

// WidgetList is a list of Widgets.
//
// +kubebuilder:object:root=true
type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Widget `json:"items"`
}
