package topology

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// settleRecoveries acknowledges the recoveries that someone has, or that the
// cluster has been healthy for the grace period since, and says if any is left.
func settleRecoveries(cluster *v1.MySQLCluster, grace time.Duration, now time.Time) {
	_, asked := cluster.Annotations[v1.AnnotationAcknowledge]
	healthy := meta.FindStatusCondition(cluster.Status.Conditions, v1.ConditionHealthy)
	rested := healthy != nil && healthy.Status == metav1.ConditionTrue && now.Sub(healthy.LastTransitionTime.Time) >= grace

	pending := known(v1.ConditionPendingFailoverAck, false, "NothingPending")
	for i := range cluster.Status.Recoveries {
		recovery := &cluster.Status.Recoveries[i]
		recovery.Acknowledged = recovery.Acknowledged || asked || rested && now.Sub(recovery.Promoted.Time) >= grace
		if !recovery.Acknowledged {
			pending = known(v1.ConditionPendingFailoverAck, true, "Unacknowledged")
			pending.Message = fmt.Sprintf("%s replaced %s; set %s to acknowledge that", recovery.To, recovery.From, v1.AnnotationAcknowledge)
		}
	}
	pending.ObservedGeneration = cluster.Generation
	meta.SetStatusCondition(&cluster.Status.Conditions, pending)
}
