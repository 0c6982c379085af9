package clustering

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/seatrial/seatrial/controllers/api/v1"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var db = types.NamespacedName{Namespace: "test", Name: "db"}

func seriesIn(c prometheus.Collector) int {
	series := make(chan prometheus.Metric, 10_000)
	c.Collect(series)
	return len(series)
}

func TestTriggersCoalesceAndKeepTheirOrigins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var passes [][]string
		m := newManager(t.Context(), NewMetrics(), func(ctx context.Context, _ types.NamespacedName, wake *triggers) {
			for {
				select {
				case <-ctx.Done():
					return
				case <-wake.pending:
					passes = append(passes, wake.take())
					time.Sleep(time.Second)
				}
			}
		})
		m.UpdateNoStart(db, "too early")
		if err := m.Update(db, "created"); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		for _, origin := range []string{"pod/db-1", "pod/db-0", "pod/db-1"} {
			m.UpdateNoStart(db, origin)
		}
		time.Sleep(time.Minute)
		m.StopAll()
		if want := [][]string{{"created"}, {"pod/db-1", "pod/db-0"}}; !slices.EqualFunc(passes, want, slices.Equal) {
			t.Errorf("passes %q, want %q", passes, want)
		}
	})
}

func TestLoopsOfOneClusterNeverOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running, runs atomic.Int32
		m := newManager(t.Context(), NewMetrics(), func(ctx context.Context, _ types.NamespacedName, _ *triggers) {
			if runs.Add(1); running.Add(1) > 1 {
				t.Error("two loops run at once")
			}
			<-ctx.Done()
			time.Sleep(time.Second)
			running.Add(-1)
		})
		var callers sync.WaitGroup
		for i := range 100 {
			if err := m.Update(db, "test"); err != nil {
				t.Error(err)
			}
			callers.Go(func() { []func(types.NamespacedName){m.Stop, m.Pause}[i%2](db) })
			time.Sleep(300 * time.Millisecond)
		}
		if err := m.Update(db, "last"); err != nil {
			t.Error(err)
		}
		callers.Wait()
		synctest.Wait()
		if running.Load() != 1 || runs.Load() != 101 {
			t.Errorf("%d loops run after %d runs, want 1 after 101", running.Load(), runs.Load())
		}
		m.StopAll()
		if running.Load() != 0 {
			t.Error("StopAll returned before the loop")
		}
		if err := m.Update(db, "late"); !errors.Is(err, ErrStopped) {
			t.Errorf("an update after StopAll gave %v", err)
		}
	})
}

func TestPauseKeepsAClustersSeriesAndStopDeletesThem(t *testing.T) {
	metrics := NewMetrics()
	m := newManager(t.Context(), metrics, func(ctx context.Context, key types.NamespacedName, _ *triggers) {
		<-ctx.Done()
		metrics.countPass(key, time.Second, false)
		metrics.countPlan(key, plan{}, v1.MySQLClusterStatus{})
	})
	defer m.StopAll()
	start := func(key types.NamespacedName) {
		if err := m.Update(key, "test"); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		name   string
		do     func()
		series int
	}{
		{"pause", func() { start(db); m.Pause(db) }, 9},
		{"stop when paused", func() { m.Stop(db) }, 0},
		{"stop when running", func() { start(db); m.Stop(db) }, 0},
		{"stop all", func() { start(db); m.StopAll() }, 0},
	} {
		if step.do(); seriesIn(metrics) != step.series {
			t.Errorf("%s: %d series, want %d", step.name, seriesIn(metrics), step.series)
		}
	}
}
