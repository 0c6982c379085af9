package supervisor

import "github.com/prometheus/client_golang/prometheus"

var (
	leaderDesc = prometheus.NewDesc("seatrial_supervisor_leader",
		"Whether this replica leads.", nil, nil)
	runningDesc = prometheus.NewDesc("seatrial_supervisor_controller_running",
		"Whether the controller is running on this replica.", []string{"controller"}, nil)
	restartsDesc = prometheus.NewDesc("seatrial_supervisor_controller_restarts_total",
		"Restarts of the controller after an error or a panic.", []string{"controller"}, nil)
)

// Describe implements [prometheus.Collector].
func (s *Supervisor) Describe(out chan<- *prometheus.Desc) {
	out <- leaderDesc
	out <- runningDesc
	out <- restartsDesc
}

// Collect implements [prometheus.Collector].
func (s *Supervisor) Collect(out chan<- prometheus.Metric) {
	// Sending may block, and SetLeader must not, so the lock is dropped first.
	for _, sample := range s.samples() {
		out <- sample
	}
}

func (s *Supervisor) samples() []prometheus.Metric {
	s.mu.Lock()
	defer s.mu.Unlock()
	samples := []prometheus.Metric{flag(leaderDesc, s.leader)}
	for _, c := range s.controllers {
		samples = append(samples,
			flag(runningDesc, c.running, c.name),
			prometheus.MustNewConstMetric(restartsDesc, prometheus.CounterValue, float64(c.restarts), c.name))
	}
	return samples
}

func flag(desc *prometheus.Desc, set bool, labels ...string) prometheus.Metric {
	value := 0.0
	if set {
		value = 1
	}
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}
