package apiproxy_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// BenchmarkWrite alternates between updates through a proxy, behind its run's
// links, and updates straight to the API server, and compares their medians.
func BenchmarkWrite(b *testing.B) {
	for name, d := range map[string]dialect{"json": {}, "protobuf": {protobuf: true}} {
		b.Run(name, func(b *testing.B) {
			run := newBench(b)
			run.put("a", "")
			direct := kubernetes.NewForConfigOrDie(d.of(run.plane.Config())).CoreV1().ConfigMaps(run.namespace)
			clients := []typedcorev1.ConfigMapInterface{direct, run.configMaps(d)}
			var took [2][]time.Duration
			for b.Loop() {
				for n := range 2000 {
					began := time.Now()
					_, err := clients[n%2].Update(b.Context(), configMap("a", strconv.Itoa(n)), metav1.UpdateOptions{})
					took[n%2] = append(took[n%2], time.Since(began))
					run.must(err)
				}
			}
			median := func(all []time.Duration) float64 {
				return float64(slices.Sorted(slices.Values(all))[len(all)/2].Microseconds())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(took[0]), "direct-µs")
			b.ReportMetric(median(took[1])/median(took[0]), "proxied/direct")
		})
	}
}
