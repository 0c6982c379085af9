package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { kinds = append(kinds, &AppOperation{}, &AppOperationList{}) }

// OperationType says what an AppOperation does.
// +kubebuilder:validation:Enum=Start;Stop;Restart;Upgrade;Scale;ApplyRules;ApplyConfig
type OperationType string

// The types of operation.
const (
	OperationStart       OperationType = "Start"
	OperationStop        OperationType = "Stop"
	OperationRestart     OperationType = "Restart"
	OperationUpgrade     OperationType = "Upgrade"
	OperationScale       OperationType = "Scale"
	OperationApplyRules  OperationType = "ApplyRules"
	OperationApplyConfig OperationType = "ApplyConfig"
)

// Phase is where an operation is in its life.
// +kubebuilder:validation:Enum=Pending;Running;Succeeded;Failed;TimedOut;Cancelled
type Phase string

// The phases. All but the first two are final.
const (
	PhasePending   Phase = "Pending"
	PhaseRunning   Phase = "Running"
	PhaseSucceeded Phase = "Succeeded"
	PhaseFailed    Phase = "Failed"
	PhaseTimedOut  Phase = "TimedOut"
	PhaseCancelled Phase = "Cancelled"
)

// Step is one walk of an operation through its waves.
// +kubebuilder:validation:Enum=Plan;Start;Stop;Upgrade;Scale;ApplyRules;ApplyConfig;Undo
type Step string

// The steps. A Restart is StepStop and then StepStart; every other type has the step of its own name.
const (
	// StepPlan checks the dependencies and finds the waves. It touches nothing.
	StepPlan        Step = "Plan"
	StepStart       Step = "Start"
	StepStop        Step = "Stop"
	StepUpgrade     Step = "Upgrade"
	StepScale       Step = "Scale"
	StepApplyRules  Step = "ApplyRules"
	StepApplyConfig Step = "ApplyConfig"
	// StepUndo follows a StepStart or StepUpgrade that did not succeed.
	StepUndo Step = "Undo"
)

// AppOperationSpec says what to do. Only timeout and cancel may change.
type AppOperationSpec struct {
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="type cannot be changed; create another operation"
	Type OperationType `json:"type"`

	// Apps names the Apps to act on, in any order.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=5000
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="apps cannot be changed; create another operation"
	// +listType=atomic
	Apps []string `json:"apps"`

	// Timeout counts from when the operation begins to run. The operator has a flag for the default.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="timeout must be a positive duration such as 10m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// Force lets a Stop go ahead although running apps depend on those that it stops.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="force cannot be changed; create another operation"
	// +kubebuilder:default=false
	// +optional
	Force bool `json:"force,omitempty"`

	// Cancel ends the operation. Apps that it has finished with stay as they are.
	// +optional
	Cancel bool `json:"cancel,omitempty"`
}

// AppOperationStatus is both a report and the operator's durable record, from which a successor resumes.
type AppOperationStatus struct {
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// Message says what the operation waits for, or why it did not succeed.
	// +optional
	Message string `json:"message,omitempty"`

	// Sequence orders operations that were created within one second.
	// +optional
	Sequence string `json:"sequence,omitempty"`

	// Waves holds the apps that go together, in the order in which they go. A Restart stops them in reverse.
	// +listType=atomic
	// +optional
	Waves [][]string `json:"waves,omitempty"`

	// +optional
	StartedAt *metav1.MicroTime `json:"startedAt,omitempty"`
	// +optional
	FinishedAt *metav1.MicroTime `json:"finishedAt,omitempty"`

	// Progress is set while the operation runs.
	// +optional
	Progress *Progress `json:"progress,omitempty"`

	// Log holds the latest entries, oldest first.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Log []LogEntry `json:"log,omitempty"`
}

// Progress is the place that a running operation has reached.
type Progress struct {
	Step Step `json:"step"`

	// Wave is an index into status.waves.
	// +kubebuilder:validation:Minimum=0
	Wave int32 `json:"wave"`

	// Apps are those of that wave.
	// +listType=atomic
	// +optional
	Apps []AppProgress `json:"apps,omitempty"`

	// Undo is set during the step of that name.
	// +optional
	Undo *Undo `json:"undo,omitempty"`
}

// Undo holds how an operation ends once it has cleared up.
type Undo struct {
	Phase   Phase            `json:"phase"`
	Message string           `json:"message"`
	Since   metav1.MicroTime `json:"since"`
	// Incomplete is set once an app could not be put back.
	// +optional
	Incomplete bool `json:"incomplete,omitempty"`
}

// AppState is where one app is in a step.
// +kubebuilder:validation:Enum=Waiting;Working;Done
type AppState string

// The states of an app in a step. It is not touched until AppWorking has been stored.
const (
	AppWaiting AppState = "Waiting"
	AppWorking AppState = "Working"
	AppDone    AppState = "Done"
)

// AppProgress is one app's part of a wave.
type AppProgress struct {
	Name  string   `json:"name"`
	State AppState `json:"state"`

	// Generation is that of the App when the step last wrote its objects.
	// +optional
	Generation int64 `json:"generation,omitempty"`

	// Awaits is the dependency that holds it up.
	// +optional
	Awaits *Dependency `json:"awaits,omitempty"`

	// Error is that of the latest attempt, which is repeated.
	// +optional
	Error string `json:"error,omitempty"`
}

// LogEntry says how one step went for one app.
type LogEntry struct {
	Step Step `json:"step"`
	// +optional
	App string `json:"app,omitempty"`
	// Outcome is one of the final phases.
	Outcome Phase            `json:"outcome"`
	Time    metav1.MicroTime `json:"time"`
	// +optional
	Message string `json:"message,omitempty"`
}

// AppOperation starts, stops or changes some Apps, once, in the order of their dependencies.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=appop
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
type AppOperation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AppOperationSpec `json:"spec"`
	// +optional
	Status AppOperationStatus `json:"status,omitzero"`
}

// AppOperationList is a list of operations.
//
// +kubebuilder:object:root=true
type AppOperationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AppOperation `json:"items"`
}
