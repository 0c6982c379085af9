package explore

import (
	"context"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
)

const (
	// mostSpare bounds the plans beyond the usual number, since each has a controller in memory.
	mostSpare = 24
	// loadWindow is how long the cores are watched before one more plan begins.
	loadWindow = 100 * time.Millisecond
	// busyEnough is the share of the cores' time from which another plan would only slow the rest.
	busyEnough = 0.85
)

// admit waits until a plan may begin. How much of its time a plan only waits depends on the
// controller, so there is room beyond the slots for as long as cores are idle.
func (e *explorer) admit(ctx context.Context) (release func(), ok bool) {
	if e.spare == nil {
		return e.slots.await(ctx)
	}
	for ctx.Err() == nil {
		began := time.Now()
		before, err := busySeconds()
		if err != nil {
			return e.slots.await(ctx)
		}
		window, cancel := context.WithTimeout(ctx, loadWindow)
		release, ok = e.slots.await(window)
		if cancel(); ok {
			return release, true
		}
		after, err := busySeconds()
		if err == nil && after-before < busyEnough*time.Since(began).Seconds()*float64(runtime.GOMAXPROCS(0)) {
			if release, ok = e.spare.try(); ok {
				return release, true
			}
		}
	}
	return nil, false
}

// busySeconds is how long the machine's cores have worked, for anybody. Only Linux tells.
func busySeconds() (float64, error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	stat, err := fs.Stat()
	cpu := stat.CPUTotal
	return cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ + cpu.Steal, err
}
