package bench_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// BenchmarkChangeSeen times a waiting `expect` from just before the write that it
// waits for is sent, which is earlier than its commit. It also times a consistent
// list after a write elsewhere, which is what every informer begins with.
func BenchmarkChangeSeen(b *testing.B) {
	const writes = 300
	at := source.Position{File: "bench.yaml", Line: 1}
	isolated, err := scenario.Parse([]byte("isolation: cluster"), at, scenario.Options{})
	noError(b, err)
	pool := runner.New(runner.Options{})
	defer pool.Close()
	run := pool.Open(b.Context(), isolated[0], runner.RunOptions{})
	noError(b, run.Err())
	config, err := run.Config()
	noError(b, err)
	client := kubernetes.NewForConfigOrDie(config).CoreV1()

	var answered, seen, listed []time.Duration
	for i := range writes {
		name := "c" + strconv.Itoa(i)
		steps, err := scenario.ParseSteps(fmt.Appendf(nil, "{expect: configmap/%s, match: {data: {k: v}}}", name), at)
		noError(b, err)
		met := make(chan time.Time)
		go func() {
			if err := run.Do(steps[0]); err != nil {
				b.Error(err)
			}
			met <- time.Now()
		}()
		// The step is to be waiting by the time of the write.
		time.Sleep(5 * time.Millisecond)

		sent := time.Now()
		_, err = client.ConfigMaps(run.Namespace()).Create(b.Context(), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"k": "v"},
		}, metav1.CreateOptions{})
		noError(b, err)
		answered = append(answered, time.Since(sent))
		seen = append(seen, (<-met).Sub(sent))

		sent = time.Now()
		_, err = client.Secrets(run.Namespace()).List(b.Context(), metav1.ListOptions{})
		noError(b, err)
		listed = append(listed, time.Since(sent))
	}
	wantPass(b, run.Finish())
	write := median(answered).Seconds()
	b.ReportMetric(1000*median(seen).Seconds(), "seen-ms")
	b.ReportMetric(1000*percentile(seen, 99).Seconds(), "seen-p99-ms")
	b.ReportMetric(median(seen).Seconds()/write, "seen/write")
	b.ReportMetric(median(listed).Seconds()/write, "list/write")
}
