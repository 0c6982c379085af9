package soak_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// usage is what the harness holds while no run is under way.
type usage struct {
	Processes, Descriptors, Goroutines, ScratchFiles, HeapMB int
}

func measure(t *testing.T, scratch string) usage {
	descriptors, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&memory)
	u := usage{Processes: len(cli.Descendants(t, os.Getpid())), Descriptors: len(descriptors), Goroutines: runtime.NumGoroutine(), HeapMB: int(memory.HeapAlloc >> 20)}
	// A file that etcd removes during the walk need not be counted.
	_ = filepath.WalkDir(scratch, func(string, fs.DirEntry, error) error {
		u.ScratchFiles++
		return nil
	})
	return u
}

// floor is the least of each figure. Idle connections come and go between rounds, but a leak raises it.
func floor(all []usage) usage {
	least := all[0]
	for _, u := range all {
		least = usage{
			Processes: min(least.Processes, u.Processes), Descriptors: min(least.Descriptors, u.Descriptors), Goroutines: min(least.Goroutines, u.Goroutines),
			ScratchFiles: min(least.ScratchFiles, u.ScratchFiles), HeapMB: min(least.HeapMB, u.HeapMB),
		}
	}
	return least
}

// compare allows for pooled connections, etcd's current segments and the collector's
// slack. A leak of one of anything per run is far beyond that.
func (u usage) compare(t *testing.T, first usage) {
	limit := usage{
		Processes: first.Processes, Descriptors: first.Descriptors + 20, Goroutines: first.Goroutines + 40,
		ScratchFiles: first.ScratchFiles + 10, HeapMB: first.HeapMB*5/4 + 20,
	}
	if u.Processes > limit.Processes || u.Descriptors > limit.Descriptors || u.Goroutines > limit.Goroutines ||
		u.ScratchFiles > limit.ScratchFiles || u.HeapMB > limit.HeapMB {
		t.Errorf("the harness has grown from %+v to %+v; the limit is %+v", first, u, limit)
	}
}
