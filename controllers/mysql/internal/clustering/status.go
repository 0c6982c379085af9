package clustering

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

const (
	// annotationDeposed holds marks.deposed.
	annotationDeposed = "seatrial.dev/deposed"
	// kept is how many recoveries the status holds, and how many notices.
	kept = 10
)

// MemberCount is how many pods a cluster has unless it is offline. Those that go stay until the record has let them.
func MemberCount(cluster *v1.MySQLCluster) int {
	return min(int(max(cluster.Spec.Replicas, cluster.Status.Size)), maxMembers)
}

// recordOf reads the record. One that names no member of the quorum as the
// primary has none, and the cluster is then set up anew from what its members hold.
func recordOf(cluster *v1.MySQLCluster) record {
	status := cluster.Status
	r := record{primary: nobody, size: int(status.Size)}
	for i := range MemberCount(cluster) {
		name := cluster.MemberName(i)
		if name == status.Primary && i < r.size {
			r.primary = i
		}
		r.errant[i] = slices.Contains(status.Errant, name)
		for _, sound := range status.Sound {
			if sound.Name == name {
				r.sound[i] = sound.ServerUUID
			}
		}
	}
	if h := status.Handover; h != nil {
		r.handover = handover{h.Kind, h.Reason, h.Since.UnixMicro()}
	}
	return r
}

func (r record) writeTo(cluster *v1.MySQLCluster) {
	status := &cluster.Status
	status.Primary, status.Size, status.Sound, status.Errant, status.Handover = "", int32(r.size), nil, nil, nil
	for i := range maxMembers {
		name := cluster.MemberName(i)
		if i == r.primary {
			status.Primary = name
		}
		if r.sound[i] != "" {
			status.Sound = append(status.Sound, v1.SoundMember{Name: name, ServerUUID: r.sound[i]})
		}
		if r.errant[i] {
			status.Errant = append(status.Errant, name)
		}
	}
	if h := r.handover; h.kind != "" {
		status.Handover = &v1.Handover{Kind: h.kind, Reason: h.reason, Since: metav1.NewMicroTime(time.UnixMicro(h.since))}
	}
}

// chronicle adds to the status what is to be remembered of a change of the record.
func (p plan) chronicle(status *v1.MySQLClusterStatus, now time.Time) {
	if p.recovery != nil {
		status.Recoveries = latest(append(status.Recoveries, *p.recovery))
	}
	for i, e := range p.events {
		// Their times tell notices apart, and keep them in order.
		at := metav1.NewMicroTime(now.Add(time.Duration(i) * time.Microsecond))
		status.Notices = latest(append(status.Notices, v1.Notice{Reason: e.reason, Message: e.message, Time: at}))
		switch e.reason {
		case failoverSucceeded:
			status.Failovers++
		case switchoverSucceeded:
			status.Switchovers++
		}
	}
}

func latest[T any](list []T) []T { return list[max(0, len(list)-kept):] }

// writeTo lets Healthy hold for a generation only once the pods run it, so that
// whoever waits for the condition after a change waits for the change.
func (r report) writeTo(cluster *v1.MySQLCluster, rolledOut bool) {
	cluster.Status.State = r.state
	conditions := &cluster.Status.Conditions
	healthy := metav1.Condition{
		Type: v1.ConditionHealthy, Status: metav1.ConditionFalse, Reason: r.reason, Message: r.message, ObservedGeneration: cluster.Generation,
	}
	available := healthy
	available.Type, available.Status = v1.ConditionAvailable, r.available
	if r.isHealthy() {
		healthy.Status = metav1.ConditionTrue
		if !rolledOut {
			healthy.ObservedGeneration = max(cluster.Generation-1, 1)
		}
	}
	meta.SetStatusCondition(conditions, available)
	meta.SetStatusCondition(conditions, healthy)
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: v1.ConditionClusteringActive, Status: metav1.ConditionTrue, Reason: "Active", ObservedGeneration: cluster.Generation,
	})
}

func marksOf(pod *corev1.Pod) marks {
	return marks{
		role:    pod.Labels[v1.LabelRole],
		demote:  pod.Annotations[v1.AnnotationDemote] == "true",
		deposed: pod.Annotations[annotationDeposed],
	}
}

func (m marks) writeTo(pod *corev1.Pod) {
	if delete(pod.Labels, v1.LabelRole); m.role != "" {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, v1.LabelRole, m.role)
	}
	if m.deposed != "" {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotationDeposed, m.deposed)
	}
	if !m.demote {
		delete(pod.Annotations, v1.AnnotationDemote)
	}
}
