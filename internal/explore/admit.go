package explore

import (
	"context"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
)

const (
	// mostSpare bounds the runs beyond the usual number, since each has a controller in memory.
	mostSpare = 24
	// lightWindow is how long the cores are watched before one more run begins, and heavyWindow the same for runs that start servers.
	lightWindow, heavyWindow = 100 * time.Millisecond, time.Second
	// busyEnough is the share of the cores' time from which another run would only slow the rest.
	busyEnough = 0.85
)

// headroom lets further runs begin while the machine has room for them. How much of its time a run
// only waits depends on the controller, so no fixed number suits all. The zero value has no room.
type headroom struct {
	spare slots
	// window is how long it watches before each, and watching is held by the one caller that does.
	window   time.Duration
	watching slots
	// idle, given a function that waits, reports whether the machine had room meanwhile.
	idle func(wait func()) bool
}

func newHeadroom(jobs int, heavy bool) headroom {
	perJob, window := 3, lightWindow
	if heavy {
		perJob, window = 2, heavyWindow
	}
	return headroom{spare: make(slots, min(perJob*jobs, mostSpare)), window: window, watching: make(slots, 1), idle: machineIdles}
}

// admit waits for one of the usual slots, or for room beyond them.
func (h headroom) admit(ctx context.Context, usual slots) (release func(), ok bool) {
	if h.spare == nil {
		return usual.await(ctx)
	}
	for !ok && ctx.Err() == nil {
		wait := func() {
			window, cancel := context.WithTimeout(ctx, h.window)
			defer cancel()
			release, ok = usual.await(window)
		}
		done, watches := h.watching.try()
		if !watches {
			wait()
			continue
		}
		if h.idle(wait) && !ok && ctx.Err() == nil {
			release, ok = h.spare.try()
		}
		done()
	}
	return release, ok
}

// machineIdles counts the work of every program, and wants a quarter of the memory free. Only Linux tells.
func machineIdles(wait func()) bool {
	began := time.Now()
	before, _, err := machineLoad()
	wait()
	after, memoryLeft, laterErr := machineLoad()
	return err == nil && laterErr == nil && memoryLeft && after-before < busyEnough*time.Since(began).Seconds()*float64(runtime.GOMAXPROCS(0))
}

func machineLoad() (busySeconds float64, memoryLeft bool, err error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, false, err
	}
	memory, err := fs.Meminfo()
	if err != nil {
		return 0, false, err
	}
	stat, err := fs.Stat()
	cpu := stat.CPUTotal
	return cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ + cpu.Steal, memory.MemAvailable != nil && *memory.MemAvailable > *memory.MemTotal/4, err
}
