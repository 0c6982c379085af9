package topology

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

func TestARecoveryIsPendingUntilAcknowledgedOrOutlived(t *testing.T) {
	now := time.Unix(1e9, 0)
	for name, c := range map[string]struct {
		healthy            metav1.ConditionStatus
		healthyFor, age    time.Duration
		annotated, pending bool
	}{
		"healthy too briefly":       {metav1.ConditionTrue, 59 * time.Second, time.Hour, false, true},
		"healthy long enough":       {metav1.ConditionTrue, time.Minute, time.Hour, false, false},
		"degraded for as long":      {metav1.ConditionFalse, time.Minute, time.Hour, false, true},
		"healthy since before it":   {metav1.ConditionTrue, time.Hour, time.Second, false, true},
		"degraded but acknowledged": {metav1.ConditionFalse, 0, 0, true, false},
	} {
		cluster := newCluster()
		cluster.Status.Recoveries = []v1.Recovery{{Acknowledged: true}, {Promoted: metav1.NewMicroTime(now.Add(-c.age))}}
		cluster.Status.Conditions = []metav1.Condition{{Type: v1.ConditionHealthy, Status: c.healthy, LastTransitionTime: metav1.NewTime(now.Add(-c.healthyFor))}}
		if c.annotated {
			cluster.Annotations = map[string]string{v1.AnnotationAcknowledge: ""}
		}
		settleRecoveries(cluster, time.Minute, now)
		pending := meta.IsStatusConditionTrue(cluster.Status.Conditions, v1.ConditionPendingFailoverAck)
		if recoveries := cluster.Status.Recoveries; pending != c.pending || recoveries[1].Acknowledged == c.pending || !recoveries[0].Acknowledged {
			t.Errorf("%s: pending %t with %+v", name, pending, recoveries)
		}
	}
}
