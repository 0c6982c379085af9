package clustering

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// A plan is what one pass does. No task begins before the record is stored.
type plan struct {
	record record
	report report
	// recovery is added to the status together with the record.
	recovery *v1.Recovery
	// events are announced once the record is stored.
	events []event
	// marks are what each member's pod should bear.
	marks []marks
	// opens is set if the primary's tasks end with its serving, so that it is then to be labelled.
	opens bool
	// tasks run in order on one member, and at once on different members.
	tasks []task
	// replace lists the members whose pods are to be deleted.
	replace []int
	// discard lists those whose claims are to go with them.
	discard []int
	memory  memory
}

func (p plan) tasksOf(member int) []task {
	return slices.DeleteFunc(slices.Clone(p.tasks), func(t task) bool { return t.member != member })
}

func (p plan) describeTasks(members []member) []string {
	var lines []string
	for _, t := range p.tasks {
		lines = append(lines, members[t.member].name+": "+string(t.op))
	}
	return lines
}

// A report is the state of the cluster, for people.
type report struct {
	state           v1.ClusterState
	available       metav1.ConditionStatus
	reason, message string
	readyReplicas   int
}

func (r report) isHealthy() bool   { return r.state == v1.StateHealthy }
func (r report) isAvailable() bool { return r.available == metav1.ConditionTrue }

// A task is one change to one server.
type task struct {
	member int
	op     operation
	// source is for repoint and clone.
	source mysqld.Source
	// quorum is for requireQuorum.
	quorum int
	// acknowledge is for startReceiver.
	acknowledge bool
}

// operation names a method of session.
type operation string

const (
	stopReceiver      operation = "stop receiver"
	startReceiver     operation = "start receiver"
	interruptReceiver operation = "interrupt receiver"
	checkRoom         operation = "check room"
	startApplier      operation = "start applier"
	unblock           operation = "unblock applier"
	repoint           operation = "repoint"
	detach            operation = "detach"
	clone             operation = "clone"
	requireQuorum     operation = "require quorum"
	makeWritable      operation = "make writable"
	makeReadOnly      operation = "make read-only"
	admit             operation = "admit clients"
	evict             operation = "evict clients"
	demote            operation = "demote"
	shutdown          operation = "shut down"
	abort             operation = "abort"
)

// An event is for the cluster's users.
type event struct{ reason, message string }

func eventType(reason string) string {
	if slices.Contains([]string{failoverStarted, failoverFailed, switchoverFailed, cloneFailed, memberErrant}, reason) {
		return corev1.EventTypeWarning
	}
	return corev1.EventTypeNormal
}

// The reasons of events.
const (
	failoverStarted     = "FailoverStarted"
	failoverSucceeded   = "FailoverSucceeded"
	failoverFailed      = "FailoverFailed"
	switchoverStarted   = "SwitchoverStarted"
	switchoverSucceeded = "SwitchoverSucceeded"
	switchoverFailed    = "SwitchoverFailed"
	cloneStarted        = "CloneStarted"
	cloneSucceeded      = "CloneSucceeded"
	cloneFailed         = "CloneFailed"
	memberErrant        = "MemberErrant"
	memberReplaced      = "MemberReplaced"
	passwordsRotated    = "PasswordsRotated"
	clusterGrew         = "ClusterGrew"
	clusterShrank       = "ClusterShrank"
)
