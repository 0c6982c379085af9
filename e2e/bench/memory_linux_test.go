package bench_test

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/explore"
	"github.com/seatrial/seatrial/internal/runner"
)

const megabyte = 1 << 20

// BenchmarkPeakMemory gives the most memory that the command's own process has held after 200 runs.
func BenchmarkPeakMemory(b *testing.B) {
	running := cli.New(b, "run", "e2e/bench/"+stubScenario, "--repeat", "200").Launch(b)
	ended, peak := make(chan cli.Outcome), uint64(0)
	go func() { ended <- running.End() }()
	for {
		select {
		case outcome := <-ended:
			outcome.Want(b, 0)
			b.ReportMetric(float64(peak)/megabyte, "peak-MB")
			return
		case <-time.After(20 * time.Millisecond):
			// Its resource usage would count its children's peaks too.
			peak = max(peak, memoryOf(running.Process.Pid).VmHWM)
		}
	}
}

// sampleEvery is how many runs go by between two looks at the memory.
const sampleEvery = 10

// holdings are samples, in megabytes, of the harness's live heap and of the control planes' resident memory.
type holdings struct{ heap, servers []float64 }

func (h *holdings) sample(b *testing.B) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	var servers float64
	for _, process := range cli.Descendants(b, os.Getpid()) {
		if strings.HasPrefix(process.Comm, "kube-") {
			servers += float64(process.ResidentMemory())
		}
	}
	h.heap, h.servers = append(h.heap, float64(stats.HeapAlloc)/megabyte), append(h.servers, servers/megabyte)
}

// report sets the second half's peaks beside the first's, since a worn control plane is replaced.
func (h *holdings) report(b *testing.B) {
	for name, samples := range map[string][]float64{"heap": h.heap, "servers": h.servers} {
		early, late := slices.Max(samples[:len(samples)/2]), slices.Max(samples[len(samples)/2:])
		b.ReportMetric(max(early, late), name+"-peak-MB")
		b.ReportMetric(late/early, name+"-x-growth")
	}
}

func BenchmarkMemoryOverRuns(b *testing.B) {
	const runs = 1200
	stubs, pool := loadScenario(b, stubScenario), runner.New(runner.Options{})
	defer pool.Close()
	var held holdings
	for run := 1; run <= runs; run++ {
		if wantPass(b, pool.Run(b.Context(), stubs, runner.RunOptions{})); run%sampleEvery == 0 {
			held.sample(b)
		}
	}
	held.report(b)
}

func BenchmarkExplorationMemory(b *testing.B) {
	const plans = 1000
	var held holdings
	var ran int
	exploreWidgets(b, false, 13, explore.Options{Budget: explore.Budget{Plans: plans}, Log: onWrite(func([]byte) {
		if ran++; ran%sampleEvery == 0 {
			held.sample(b)
		}
	})})
	if ran != plans {
		b.Fatalf("%d plans ran", ran)
	}
	held.report(b)
}

// memoryOf gives zeros for a process that has ended.
func memoryOf(pid int) procfs.ProcStatus {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStatus{}
	}
	status, _ := process.NewStatus()
	return status
}
