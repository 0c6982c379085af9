package v1

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func init() { kinds = append(kinds, &MySQLCluster{}, &MySQLClusterList{}) }

// Labels on what the operator makes for a MySQLCluster.
const (
	// LabelCluster holds the cluster's name.
	LabelCluster = "seatrial.dev/cluster"
	// LabelRole is RolePrimary or RoleReplica on a pod that may be given clients.
	LabelRole = "seatrial.dev/role"
	// LabelReadable is "true" on a pod unless its server lags.
	LabelReadable = "seatrial.dev/readable"
)

// The values of LabelRole.
const (
	RolePrimary = "primary"
	RoleReplica = "replica"
)

// Annotations by which people steer a MySQLCluster.
const (
	// AnnotationClusteringStopped, when "true", keeps the operator from changing the servers.
	AnnotationClusteringStopped = "seatrial.dev/clustering-stopped"
	// AnnotationReconciliationStopped, when "true", keeps it off the objects that the cluster owns.
	AnnotationReconciliationStopped = "seatrial.dev/reconciliation-stopped"
	// AnnotationAcknowledge, with any value, acknowledges every recovery so far. The operator removes it.
	AnnotationAcknowledge = "seatrial.dev/acknowledge"
	// AnnotationDemote, when "true" on the primary's pod, asks for a switchover. The operator removes it.
	AnnotationDemote = "seatrial.dev/demote"
)

// The conditions of a MySQLCluster.
const (
	// ConditionAvailable holds while the primary takes writes.
	ConditionAvailable = "Available"
	// ConditionHealthy holds while, besides, every other member replicates from it.
	ConditionHealthy = "Healthy"
	// ConditionClusteringActive holds unless AnnotationClusteringStopped is set.
	ConditionClusteringActive = "ClusteringActive"
	// ConditionReconciled holds when the objects that the cluster owns follow its spec.
	ConditionReconciled = "Reconciled"
	// ConditionPendingFailoverAck holds while a recovery is unacknowledged.
	ConditionPendingFailoverAck = "PendingFailoverAck"
)

// The conditions of a member.
const (
	MemberPrimary     = "Primary"
	MemberReplicating = "Replicating"
	MemberLagged      = "Lagged"
	MemberReadOnly    = "ReadOnly"
)

// ErrantPolicy says what becomes of a member that holds a transaction which the primary lacks.
// +kubebuilder:validation:Enum=Quarantine;Reclone
type ErrantPolicy string

// The errant policies.
const (
	ErrantQuarantine ErrantPolicy = "Quarantine"
	ErrantReclone    ErrantPolicy = "Reclone"
)

// ClusterState sums up a cluster.
// +kubebuilder:validation:Enum=Healthy;Degraded;Failed;Lost;Incomplete;Offline
type ClusterState string

// The states of a cluster.
const (
	StateHealthy    ClusterState = "Healthy"
	StateDegraded   ClusterState = "Degraded"
	StateFailed     ClusterState = "Failed"
	StateLost       ClusterState = "Lost"
	StateIncomplete ClusterState = "Incomplete"
	StateOffline    ClusterState = "Offline"
)

// Analysis names the trouble that a primary is in, in Orchestrator's terms.
// +kubebuilder:validation:Enum=NoProblem;UnreachablePrimary;DeadPrimary;DeadPrimaryAndSomeReplicas;LockedSemiSyncPrimary
type Analysis string

// The analyses.
const (
	NoProblem                  Analysis = "NoProblem"
	UnreachablePrimary         Analysis = "UnreachablePrimary"
	DeadPrimary                Analysis = "DeadPrimary"
	DeadPrimaryAndSomeReplicas Analysis = "DeadPrimaryAndSomeReplicas"
	LockedSemiSyncPrimary      Analysis = "LockedSemiSyncPrimary"
)

// MySQLClusterSpec says what to run.
// +kubebuilder:validation:XValidation:rule="has(self.storageClassName) == has(oldSelf.storageClassName) && (!has(self.storageClassName) || self.storageClassName == oldSelf.storageClassName)",message="storageClassName cannot be changed"
// +kubebuilder:validation:XValidation:rule="has(self.restore) == has(oldSelf.restore) && (!has(self.restore) || self.restore == oldSelf.restore)",message="restore cannot be changed; create another cluster"
type MySQLClusterSpec struct {
	// Replicas is the number of members, the primary included.
	// +kubebuilder:validation:Enum=1;3;5;7
	// +kubebuilder:default=3
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// Image keeps the contract of the stock mysql image.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:default="mysql:8.4"
	// +optional
	Image string `json:"image,omitempty"`

	// Storage is the size of each member's volume. It may be raised where the class allows expansion.
	// +kubebuilder:validation:XValidation:rule="quantity(string(self)).isGreaterThan(quantity('0'))",message="storage must be positive"
	// +kubebuilder:default="10Gi"
	// +optional
	Storage *resource.Quantity `json:"storage,omitempty"`

	// StorageClassName is the class of those volumes; the default class if unset.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`

	// Resources are those of the mysqld container.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// Config holds my.cnf settings for mysqld. A change restarts the members one at a time.
	// +kubebuilder:validation:MaxProperties=256
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.matches('^[A-Za-z][A-Za-z0-9_.-]{0,127}$'))",message="a key must be the name of a mysqld option"
	// +optional
	Config map[string]string `json:"config,omitempty"`

	// ErrantPolicy is Quarantine, which keeps an errant member's data for people to examine, or Reclone, which rebuilds it.
	// +kubebuilder:default=Quarantine
	// +optional
	ErrantPolicy ErrantPolicy `json:"errantPolicy,omitempty"`

	// Offline removes the pods and keeps the volumes.
	// +optional
	Offline bool `json:"offline,omitempty"`

	// PasswordGeneration is raised to have every password in the cluster's Secret replaced.
	// +kubebuilder:validation:Minimum=0
	// +optional
	PasswordGeneration int64 `json:"passwordGeneration,omitempty"`

	// Backup has the cluster backed up on a schedule.
	// +optional
	Backup *Backup `json:"backup,omitempty"`

	// Restore has a new cluster begin with another's data. It cannot be changed.
	// +optional
	Restore *Restore `json:"restore,omitempty"`

	// FailoverBlock is how long an unacknowledged recovery holds off the next failover.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="failoverBlock must be a duration such as 10m"
	// +optional
	FailoverBlock metav1.Duration `json:"failoverBlock,omitzero"`
}

// MySQLClusterStatus is both a report and the operator's durable record: a
// successor resumes from Primary, Size, Sound, Errant and Handover.
type MySQLClusterStatus struct {
	// +optional
	State ClusterState `json:"state,omitempty"`

	// Primary names the only pod that may be made writable.
	// +optional
	Primary string `json:"primary,omitempty"`

	// Size is the number of members that count towards a quorum. It follows spec.replicas two at a time.
	// +kubebuilder:validation:Enum=1;3;5;7
	// +optional
	Size int32 `json:"size,omitempty"`

	// Sound lists the members that still hold whatever they have acknowledged.
	// +listType=map
	// +listMapKey=name
	// +optional
	Sound []SoundMember `json:"sound,omitempty"`

	// Errant names the pods that hold a transaction which the primary lacks.
	// +listType=set
	// +optional
	Errant []string `json:"errant,omitempty"`

	// Handover is set from when a failover or switchover begins until the next primary is chosen.
	// +optional
	Handover *Handover `json:"handover,omitempty"`

	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Members is what each server says of itself.
	// +listType=map
	// +listMapKey=name
	// +optional
	Members []MemberStatus `json:"members,omitempty"`

	// +optional
	Analysis Analysis `json:"analysis,omitempty"`

	// Recoveries lists the latest failovers, oldest first.
	// +listType=atomic
	// +optional
	Recoveries []Recovery `json:"recoveries,omitempty"`

	// Failovers counts all that the cluster has had.
	// +optional
	Failovers int64 `json:"failovers,omitempty"`

	// Switchovers counts all that the cluster has had.
	// +optional
	Switchovers int64 `json:"switchovers,omitempty"`

	// PasswordGeneration reaches the spec's once the servers no longer take the old passwords.
	// +optional
	PasswordGeneration int64 `json:"passwordGeneration,omitempty"`

	// Notices lists the latest changes of the record, oldest first. Each becomes an Event.
	// +listType=atomic
	// +optional
	Notices []Notice `json:"notices,omitempty"`
}

// Notice is an Event that is stored together with the change that it tells of.
type Notice struct {
	Reason  string           `json:"reason"`
	Message string           `json:"message"`
	Time    metav1.MicroTime `json:"time"`
}

// SoundMember ties a member to the data directory with which it caught up.
type SoundMember struct {
	Name string `json:"name"`
	// ServerUUID changes when the member's volume is emptied.
	ServerUUID string `json:"serverUUID"`
}

// HandoverKind tells a forced change of primary from a planned one.
// +kubebuilder:validation:Enum=Failover;Switchover
type HandoverKind string

// The kinds of handover.
const (
	Failover   HandoverKind = "Failover"
	Switchover HandoverKind = "Switchover"
)

// Handover is a change of primary that has begun.
type Handover struct {
	Kind   HandoverKind     `json:"kind"`
	Reason string           `json:"reason"`
	Since  metav1.MicroTime `json:"since"`
}

// MemberStatus is what one server says of itself.
type MemberStatus struct {
	// Name is the pod's.
	Name string `json:"name"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Recovery is one failover.
type Recovery struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
	// Detected is when the primary was found to have failed.
	Detected metav1.MicroTime `json:"detected"`
	// Promoted is when its successor was chosen.
	Promoted metav1.MicroTime `json:"promoted"`
	// +optional
	Acknowledged bool `json:"acknowledged,omitempty"`
}

// MySQLCluster is a primary and its semi-synchronous replicas.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=mysql
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$')",message="the name must be a DNS label of at most 52 characters that begins with a letter"
// +kubebuilder:validation:XValidation:rule="quantity(string(self.spec.storage)).compareTo(quantity(string(oldSelf.spec.storage))) >= 0 || has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.reason == 'CannotGrow')",message="storage cannot be lowered",fieldPath=".spec.storage"
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Primary",type=string,JSONPath=`.status.primary`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="Analysis",type=string,JSONPath=`.status.analysis`
// +kubebuilder:printcolumn:name="Errant",type=string,JSONPath=`.status.errant`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type MySQLCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec MySQLClusterSpec `json:"spec,omitzero"`
	// +optional
	Status MySQLClusterStatus `json:"status,omitzero"`
}

// MemberName returns the name of the pod with the given ordinal.
func (c *MySQLCluster) MemberName(ordinal int) string {
	return c.Name + "-" + strconv.Itoa(ordinal)
}

// MySQLClusterList is a list of clusters.
//
// +kubebuilder:object:root=true
type MySQLClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []MySQLCluster `json:"items"`
}
