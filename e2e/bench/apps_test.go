package bench_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/history"
)

// startup is when each app's Deployment was created, and when it was first ready.
type startup struct {
	submitted      time.Time
	created, ready map[string]time.Time
}

// startTenWaves starts ten waves of that many apps, once for each round.
func startTenWaves(b *testing.B, width, rounds int) (all []startup) {
	outcome := cli.Run(b, "run", "scenarios/apps/ten-waves.yaml", "--jobs", "1",
		"--set", fmt.Sprint("width=", width), "--repeat", fmt.Sprint(rounds)).Want(b, 0)
	for _, run := range outcome.Report(b).Runs {
		s := startup{created: map[string]time.Time{}, ready: map[string]time.Time{}}
		for _, entry := range outcome.History(b, run) {
			if entry.Change != nil {
				s.observe(b, entry.Change, entry.At)
			}
		}
		if len(s.ready) != 10*width {
			b.Fatalf("the history shows %d ready apps", len(s.ready))
		}
		all = append(all, s)
	}
	return all
}

func (s *startup) observe(b *testing.B, change *history.Change, at time.Time) {
	switch {
	case change.Kind == "AppOperation" && change.Type == history.Created:
		s.submitted = at
	case change.Kind == "Deployment" && change.Type == history.Created:
		s.created[change.Name] = at
	case change.Kind == "Deployment" && s.ready[change.Name].IsZero():
		var deployment appsv1.Deployment
		if err := change.Decode(&deployment); err != nil {
			b.Fatal(err)
		}
		if deployment.Status.ReadyReplicas > 0 {
			s.ready[change.Name] = at
		}
	}
}

func (s *startup) took() (longest time.Duration) {
	for _, at := range s.ready {
		longest = max(longest, at.Sub(s.submitted))
	}
	return longest
}

// BenchmarkDependentStart follows a chain: from one Deployment's readiness to the creation of the next.
func BenchmarkDependentStart(b *testing.B) {
	var gaps []time.Duration
	for _, s := range startTenWaves(b, 1, 5) {
		for i := range 9 {
			gaps = append(gaps, s.created[fmt.Sprint("app-", i+1)].Sub(s.ready[fmt.Sprint("app-", i)]))
		}
	}
	b.ReportMetric(median(gaps).Seconds()*1000, "median-ms")
	b.ReportMetric(slices.Max(gaps).Seconds()*1000, "worst-ms")
}

// BenchmarkTwoHundredApps compares the time per app for 200 apps with that for 50, both in ten waves.
func BenchmarkTwoHundredApps(b *testing.B) {
	took := func(apps int) time.Duration {
		var times []time.Duration
		for _, s := range startTenWaves(b, apps/10, 3) {
			times = append(times, s.took())
		}
		return median(times)
	}
	few, many := took(50), took(200)
	b.ReportMetric(many.Seconds(), "200-apps-s")
	b.ReportMetric((many.Seconds()/200)/(few.Seconds()/50), "per-app-200/50")
}
