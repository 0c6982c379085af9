package apps

import (
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

func newFinishedCounter() *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "seatrial_apps_operations_finished_total",
		Help: "AppOperations that this replica has brought to an end.",
	}, []string{"type", "phase"})
}

// newRunningGauge counts in the cache, so that it includes the operations that a predecessor began.
func newRunningGauge(index *operationIndex) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "seatrial_apps_operations_running",
		Help: "AppOperations in the phase Running.",
	}, func() float64 {
		return float64(len(index.find(metav1.NamespaceAll, byPhase, string(v1.PhaseRunning))))
	})
}
