package topology

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// describe returns the members' conditions, with the times of those that have
// not changed. No condition holds a figure, which would change at every reading.
func describe(before []v1.MemberStatus, members []member, maxLag time.Duration) []v1.MemberStatus {
	var all []v1.MemberStatus
	for _, m := range members {
		status := v1.MemberStatus{Name: m.pod.Name}
		if i := slices.IndexFunc(before, func(b v1.MemberStatus) bool { return b.Name == status.Name }); i >= 0 {
			status.Conditions = slices.Clone(before[i].Conditions)
		}
		for _, condition := range []metav1.Condition{m.primary(), m.replicating(), m.lagged(maxLag), m.readOnly()} {
			meta.SetStatusCondition(&status.Conditions, condition)
		}
		all = append(all, status)
	}
	return all
}

func (m member) primary() metav1.Condition {
	switch {
	case m.server == nil:
		return unknown(v1.MemberPrimary, "NoAnswer")
	case m.server.Channel.Configured:
		return known(v1.MemberPrimary, false, "HasSource")
	case !m.server.Writable:
		return known(v1.MemberPrimary, false, "ReadOnly")
	default:
		return known(v1.MemberPrimary, true, "Writable")
	}
}

func (m member) replicating() metav1.Condition {
	switch {
	case m.server == nil:
		return unknown(v1.MemberReplicating, "NoAnswer")
	case !m.server.Channel.Configured:
		return known(v1.MemberReplicating, false, "NoSource")
	case m.server.Channel.Receiver != mysqld.Connected:
		return known(v1.MemberReplicating, false, "NotReceiving")
	case !m.server.Channel.Applying:
		return known(v1.MemberReplicating, false, "NotApplying")
	default:
		return known(v1.MemberReplicating, true, "Replicating")
	}
}

func (m member) lagged(maxLag time.Duration) metav1.Condition {
	switch {
	case m.server == nil:
		return unknown(v1.MemberLagged, "NoAnswer")
	case !m.server.Channel.Configured:
		return known(v1.MemberLagged, false, "NoSource")
	case m.server.Channel.Lag == nil:
		return unknown(v1.MemberLagged, "NotReplicating")
	case *m.server.Channel.Lag > maxLag:
		return known(v1.MemberLagged, true, "Behind")
	default:
		return known(v1.MemberLagged, false, "Current")
	}
}

func (m member) readOnly() metav1.Condition {
	switch {
	case m.server == nil:
		return unknown(v1.MemberReadOnly, "NoAnswer")
	case m.server.Writable:
		return known(v1.MemberReadOnly, false, "Writable")
	default:
		return known(v1.MemberReadOnly, true, "ReadOnly")
	}
}

func known(kind string, holds bool, reason string) metav1.Condition {
	if holds {
		return metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason}
	}
	return metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason}
}

func unknown(kind, reason string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionUnknown, Reason: reason}
}
