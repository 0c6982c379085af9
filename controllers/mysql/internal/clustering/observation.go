package clustering

import (
	"time"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

const (
	maxMembers = 7
	// nobody stands where a member's ordinal would.
	nobody = -1
)

// An observation is all that decide knows.
type observation struct {
	now time.Time
	// failureTimeout is how long trouble must last to count as failure.
	failureTimeout    time.Duration
	switchoverTimeout time.Duration

	offline bool
	// lockedOut is set while no Secret has the passwords.
	lockedOut bool
	reclone   bool
	// blockedUntil is when an unacknowledged recovery stops holding off the next.
	blockedUntil time.Time

	record record
	// state is the state last reported.
	state v1.ClusterState
	// members has one entry for each that the spec asks for or the record counts. The
	// recorded primary's server was read after all the others.
	members []member
	// surplus is how many of them, from the last, the spec no longer asks for.
	surplus int
	memory  memory
}

// A record is what survives the operator, in the cluster's status.
type record struct {
	primary int
	// size is how many members count towards a quorum. The rest are joining.
	size int
	// sound holds the server UUID with which a member caught up, or nothing.
	sound    [maxMembers]string
	errant   [maxMembers]bool
	handover handover
}

// A handover is a change of primary in progress; its zero value is none.
type handover struct {
	kind   v1.HandoverKind
	reason string
	// since is in Unix microseconds, as it is stored.
	since int64
}

// A member is a pod and its server.
type member struct {
	name string
	// These describe the pod. outdated is set only once a replacement would be current.
	exists, running, ready, terminating, outdated bool
	address                                       string
	// donor is how CLONE, which takes no IPv6 address, is to name the member.
	donor string
	// encrypts is set if the pod has a certificate of the operator's, and certified if that is the present one.
	encrypts, certified bool
	marks               marks

	// server is nil unless it answered.
	server *mysqld.Status
	// cloning is set while a clone into the member runs, and then server is nil.
	cloning bool
	// littered is set if no clone can succeed on the member's volume.
	littered bool
	// rekey is set if its channel is to be given the present password.
	rekey bool
}

// marks are the labels and annotations on a pod that the loop looks after.
type marks struct {
	role   string
	demote bool
	// deposed identifies the last handover away from the pod.
	deposed string
}

// memory passes from one decision to the next. Losing it only costs time.
type memory struct {
	// earlier is what the previous pass saw, while primary was the primary.
	earlier []member
	primary int
	// goals holds, for each replica that is catching up, the reading of the primary that it is to reach.
	goals [maxMembers]*mysqld.Status
	// unaided is a reading of the primary since which no member that is next to go has acknowledged.
	unaided *mysqld.Status
	// backlog is set while a restart or a switchover that is in no hurry waits for replicas.
	backlog backlog
	// starvedSince is when a primary that answers began to lack its quorum.
	starvedSince time.Time
	// absentSince is when one that nobody has tried to reach was first missed.
	absentSince time.Time
	// awaitedSince is when a terminating primary began to wait for its replicas.
	awaitedSince time.Time
	// fullSince is when the primary's commits began to wait for room on its disk.
	fullSince time.Time
	// promotedAt is when the primary was chosen.
	promotedAt time.Time
	// abandonedAt is when a switchover last ran out of time.
	abandonedAt time.Time
	// retriedAt is when something that keeps failing on a member was last tried.
	retriedAt [maxMembers]time.Time
}
