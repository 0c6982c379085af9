package dispatch

import "github.com/prometheus/client_golang/prometheus"

type metrics struct {
	processed, failures prometheus.Counter
	depth               *prometheus.Desc
}

func newMetrics(name string) metrics {
	labels := prometheus.Labels{"dispatcher": name}
	return metrics{
		processed: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "seatrial_dispatch_items_processed_total", ConstLabels: labels,
			Help: "Items given to a handler, retries included.",
		}),
		failures: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "seatrial_dispatch_item_failures_total", ConstLabels: labels,
			Help: "Items whose handler returned an error or panicked.",
		}),
		depth: prometheus.NewDesc("seatrial_dispatch_queue_depth",
			"Items that are due and wait to be handled.", nil, labels),
	}
}

// Describe implements [prometheus.Collector].
func (d *Dispatcher) Describe(out chan<- *prometheus.Desc) {
	out <- d.metrics.processed.Desc()
	out <- d.metrics.failures.Desc()
	out <- d.metrics.depth
}

// Collect implements [prometheus.Collector].
func (d *Dispatcher) Collect(out chan<- prometheus.Metric) {
	out <- d.metrics.processed
	out <- d.metrics.failures
	out <- prometheus.MustNewConstMetric(d.metrics.depth, prometheus.GaugeValue, float64(d.depth()))
}

func (d *Dispatcher) depth() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.queue == nil {
		return len(d.early)
	}
	depth := d.queue.Len()
	for _, held := range d.busy {
		depth += len(held.parked)
	}
	return depth
}
