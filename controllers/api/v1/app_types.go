package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { kinds = append(kinds, &App{}, &AppList{}) }

// LabelApp holds the App's name on the objects and pods that are made for it.
const LabelApp = "seatrial.dev/app"

// ConditionReady holds while an App's current spec has been rolled out and all its pods are ready.
const ConditionReady = "Ready"

// WorkloadKind is the kind of object that keeps an App's pods.
// +kubebuilder:validation:Enum=Deployment;StatefulSet
type WorkloadKind string

// The kinds of workload.
const (
	WorkloadDeployment  WorkloadKind = "Deployment"
	WorkloadStatefulSet WorkloadKind = "StatefulSet"
)

// DependencyKind is the kind of object on which an App depends.
// +kubebuilder:validation:Enum=App;MySQLCluster
type DependencyKind string

// The kinds of dependency.
const (
	DependencyApp          DependencyKind = "App"
	DependencyMySQLCluster DependencyKind = "MySQLCluster"
)

// Dependency names an object in the App's namespace.
type Dependency struct {
	// +kubebuilder:default=App
	// +optional
	Kind DependencyKind `json:"kind,omitempty"`

	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// Route sends HTTP requests from outside the cluster to an App.
type Route struct {
	// Host is a DNS name, which may begin with "*.". The default is any host.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +optional
	Host string `json:"host,omitempty"`

	// Path is a prefix of the request's path.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^/`
	// +kubebuilder:default="/"
	// +optional
	Path string `json:"path,omitempty"`
}

// Release is the part of an App's spec from which its objects are made.
type Release struct {
	// Image is that of the pods' one container.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^\S+$`
	Image string `json:"image"`

	// Replicas is the number of pods.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:default=1
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// +kubebuilder:default=Deployment
	// +optional
	Workload WorkloadKind `json:"workload,omitempty"`

	// Port is the TCP port on which the app listens. A pod is ready once it
	// accepts connections there. An App without a port has no Service.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`

	// Config becomes a ConfigMap, which the container gets as environment variables and as files in /etc/app.
	// +kubebuilder:validation:MaxProperties=256
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.matches('^[-._a-zA-Z0-9]{1,253}$'))",message="a key may hold only letters, digits, '-', '_' and '.'"
	// +optional
	Config map[string]string `json:"config,omitempty"`

	// Routes become an Ingress.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Routes []Route `json:"routes,omitempty"`
}

// AppSpec says what to run. Nothing changes until an AppOperation acts on it.
// +kubebuilder:validation:XValidation:rule="has(self.port) || !has(self.routes) || size(self.routes) == 0",message="routes need a port"
type AppSpec struct {
	Release `json:",inline"`

	// DependsOn lists what must be ready before this app begins, and must outlast it.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=atomic
	// +optional
	DependsOn []Dependency `json:"dependsOn,omitempty"`
}

// AppStatus reports on an App's pods.
type AppStatus struct {
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`

	// LastGood is what the app last became ready with. A failed Upgrade goes back to it.
	// +optional
	LastGood *Release `json:"lastGood,omitempty"`

	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// App is an application: a workload with its ConfigMap, Service and Ingress, which all bear its name.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$')",message="the name must be a DNS label of at most 52 characters that begins with a letter"
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.spec.image`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type App struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AppSpec `json:"spec"`
	// +optional
	Status AppStatus `json:"status,omitzero"`
}

// AppList is a list of apps.
//
// +kubebuilder:object:root=true
type AppList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []App `json:"items"`
}
