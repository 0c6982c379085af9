package topology

import (
	"slices"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
	"github.com/seatrial/seatrial/controllers/internal/mysqld"
)

// analyse names the trouble that the recorded primary is in. One that has lost its data counts as dead.
func analyse(cluster *v1.MySQLCluster, members []member) v1.Analysis {
	status := cluster.Status
	if status.Primary == "" || cluster.Spec.Offline {
		return v1.NoProblem
	}
	var primary member
	if i := slices.IndexFunc(members, func(m member) bool { return m.pod.Name == status.Primary }); i >= 0 {
		primary = members[i]
	}
	running := primary.pod != nil && mysqld.Running(primary.pod)
	var answering, hearing int
	for _, m := range members {
		if m.server != nil && m.pod != primary.pod {
			answering++
			if running && m.server.Hears(primary.pod.Status.PodIP) {
				hearing++
			}
		}
	}
	silent := max(int(status.Size)-1-answering, 0)

	switch server := primary.server; {
	case server != nil && slices.Contains(status.Sound, v1.SoundMember{Name: status.Primary, ServerUUID: server.UUID}):
		// Across a partition a primary goes on counting replicas that have given it up.
		if min(server.Acknowledgers, hearing+silent) < server.Quorum {
			return v1.LockedSemiSyncPrimary
		}
		return v1.NoProblem
	case server == nil && hearing > 0:
		return v1.UnreachablePrimary
	case silent > 0:
		return v1.DeadPrimaryAndSomeReplicas
	default:
		return v1.DeadPrimary
	}
}
