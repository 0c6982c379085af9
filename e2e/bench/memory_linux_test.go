package bench_test

import (
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/seatrial/seatrial/e2e/internal/cli"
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

// BenchmarkMemoryOverRuns compares what is held after 1,000 runs on one control plane with what was after 250.
func BenchmarkMemoryOverRuns(b *testing.B) {
	stubs, pool := loadScenario(b, stubScenario), runner.New(runner.Options{})
	defer pool.Close()
	after := func(runs int) (heap, servers float64) {
		for range runs {
			wantPass(b, pool.Run(b.Context(), stubs, runner.RunOptions{}))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		processes, err := procfs.AllProcs()
		noError(b, err)
		for _, process := range processes {
			if stat, err := process.Stat(); err == nil && stat.PPID == os.Getpid() {
				servers += float64(stat.ResidentMemory())
			}
		}
		return float64(stats.HeapAlloc), servers
	}
	earlyHeap, earlyServers := after(250)
	heap, servers := after(750)
	b.ReportMetric(heap/megabyte, "heap-MB")
	b.ReportMetric(heap/earlyHeap, "heap/early")
	b.ReportMetric(servers/megabyte, "servers-MB")
	b.ReportMetric(servers/earlyServers, "servers/early")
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
