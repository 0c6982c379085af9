package clustering

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

// Metrics holds a series of each kind for every cluster. It is a Prometheus collector.
type Metrics struct {
	checks, errors, failovers, switchovers *prometheus.CounterVec
	available, healthy, ready, errant      *prometheus.GaugeVec
	duration                               *prometheus.HistogramVec
	all                                    []*prometheus.MetricVec

	// counted holds each cluster's handovers as far as its series have them.
	mu      sync.Mutex
	counted map[types.NamespacedName]handovers
}

type handovers struct{ failovers, switchovers int64 }

// NewMetrics returns metrics with no series.
func NewMetrics() *Metrics {
	const prefix = "seatrial_mysql_"
	labels := []string{"namespace", "name"}
	m := &Metrics{counted: map[types.NamespacedName]handovers{}}
	counter := func(name, help string) *prometheus.CounterVec {
		vec := prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
		m.all = append(m.all, vec.MetricVec)
		return vec
	}
	gauge := func(name, help string) *prometheus.GaugeVec {
		vec := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, labels)
		m.all = append(m.all, vec.MetricVec)
		return vec
	}
	m.checks = counter("checks_total", "Passes of the cluster's loop.")
	m.errors = counter("errors_total", "Passes that failed.")
	m.failovers = counter("failovers_total", "Primaries replaced after a failure.")
	m.switchovers = counter("switchovers_total", "Primaries replaced by plan.")
	m.available = gauge("available", "1 if the primary takes writes.")
	m.healthy = gauge("healthy", "1 if, besides, every other member replicates from it.")
	m.ready = gauge("ready_replicas", "Sound replicas that replicate from the primary.")
	m.errant = gauge("errant_replicas", "Members that hold a transaction which the primary lacks.")
	m.duration = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + "pass_duration_seconds", Help: "How long a pass takes.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
	}, labels)
	m.all = append(m.all, m.duration.MetricVec)
	return m
}

// Describe implements prometheus.Collector.
func (m *Metrics) Describe(out chan<- *prometheus.Desc) {
	for _, vec := range m.all {
		vec.Describe(out)
	}
}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	for _, vec := range m.all {
		vec.Collect(out)
	}
}

func (m *Metrics) countPass(key types.NamespacedName, took time.Duration, failed bool) {
	m.checks.WithLabelValues(key.Namespace, key.Name).Inc()
	m.errors.WithLabelValues(key.Namespace, key.Name).Add(oneIf(failed))
	m.duration.WithLabelValues(key.Namespace, key.Name).Observe(took.Seconds())
}

// countPlan takes in a plan whose record has been stored. Handovers are counted
// in the status, so that those of an earlier leader are included.
func (m *Metrics) countPlan(key types.NamespacedName, p plan, status v1.MySQLClusterStatus) {
	var errant float64
	for _, is := range p.record.errant {
		errant += oneIf(is)
	}
	m.errant.WithLabelValues(key.Namespace, key.Name).Set(errant)
	m.ready.WithLabelValues(key.Namespace, key.Name).Set(float64(p.report.readyReplicas))
	m.available.WithLabelValues(key.Namespace, key.Name).Set(oneIf(p.report.isAvailable()))
	m.healthy.WithLabelValues(key.Namespace, key.Name).Set(oneIf(p.report.isHealthy()))

	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.counted[key]
	m.counted[key] = handovers{status.Failovers, status.Switchovers}
	m.failovers.WithLabelValues(key.Namespace, key.Name).Add(float64(max(status.Failovers-before.failovers, 0)))
	m.switchovers.WithLabelValues(key.Namespace, key.Name).Add(float64(max(status.Switchovers-before.switchovers, 0)))
}

func (m *Metrics) forget(key types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.counted, key)
	for _, vec := range m.all {
		vec.DeleteLabelValues(key.Namespace, key.Name)
	}
}

func (m *Metrics) forgetAll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.counted)
	for _, vec := range m.all {
		vec.Reset()
	}
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
