package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
)

// Tolerance gives the seconds for which a pod may stay on a node, by the node's
// NoExecute taints. If limited is false, it may stay for good.
func Tolerance(pod *corev1.Pod, node *corev1.Node) (seconds int64, limited bool) {
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectNoExecute {
			continue
		}
		// Of several tolerations for one taint, the first counts.
		i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, &taint, true) })
		if i < 0 {
			return 0, true
		}
		if own := pod.Spec.Tolerations[i].TolerationSeconds; own != nil && (!limited || *own < seconds) {
			seconds, limited = max(*own, 0), true
		}
	}
	return seconds, limited
}
