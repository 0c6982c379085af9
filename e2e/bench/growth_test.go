package bench_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/runner"
)

// Every scenario here has an invariant, which is judged at each revision.
const growthHead = `
always:
  - {expect: configmap, cel: has(self.data.n)}
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {"n": "0"}}
`

func configMaps(n int, name func(int) string) string {
	var text strings.Builder
	text.WriteString(growthHead + "  - apply:\n")
	for i := range n {
		fmt.Fprintf(&text, "      - {apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {\"n\": \"%d\"}}\n", name(i), i)
	}
	return text.String()
}

// BenchmarkTenfold compares ten times the work with once, on a control plane that is
// running, from parsing to the written report. Memory is all that the harness allocates.
//
// The two take turns, and once is the mean of ten, so that both bear the same share of
// what comes only now and then, such as the API server's garbage collections.
func BenchmarkTenfold(b *testing.B) {
	pool := runner.New(runner.Options{})
	defer pool.Close()
	for _, c := range []struct {
		name string
		size int
		work func(n int) (text string, repeat int)
	}{
		{"scenarios", 50, func(n int) (string, int) { return growthHead, n }},
		{"objects", 300, func(n int) (string, int) {
			return configMaps(n, func(i int) string { return fmt.Sprint("c", i) }) + fmt.Sprintf("  - {expect: configmap, count: %d}\n", n+1), 1
		}},
		{"steps", 200, func(n int) (string, int) {
			var steps strings.Builder
			for i := range n {
				fmt.Fprintf(&steps, "  - {patch: cm/a, merge: {data: {\"n\": \"%d\"}}}\n  - {expect: cm/a, match: {data: {\"n\": \"%[1]d\"}}}\n", i)
			}
			return growthHead + steps.String(), 1
		}},
		{"history", 500, func(n int) (string, int) {
			return configMaps(n, func(int) string { return "a" }) + fmt.Sprintf("  - order: [{expect: cm/a}, {expect: cm/a, match: {data: {\"n\": \"%d\"}}}]\n", n-1), 1
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			cost := func(n, times int) (time.Duration, float64) {
				text, repeat := c.work(n)
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				took := timed(func() {
					for range times {
						runOn(b, pool, text, repeat, nil)
					}
				})
				runtime.ReadMemStats(&after)
				return took / time.Duration(times), float64(after.TotalAlloc-before.TotalAlloc) / float64(times)
			}
			cost(c.size, 1)
			var once, tenfold []time.Duration
			var onceMemory, tenfoldMemory float64
			for range 3 {
				took, memory := cost(c.size, 10)
				once, onceMemory = append(once, took), onceMemory+memory
				took, memory = cost(10*c.size, 1)
				tenfold, tenfoldMemory = append(tenfold, took), tenfoldMemory+memory
			}
			b.ReportMetric(median(once).Seconds(), "once-s")
			b.ReportMetric(median(tenfold).Seconds()/median(once).Seconds(), "x-time")
			b.ReportMetric(tenfoldMemory/onceMemory, "x-memory")
		})
	}
}
