package launcher

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/launcher/coverage"
	"github.com/seatrial/seatrial/internal/runtime/cri"
	"github.com/seatrial/seatrial/internal/scenario"
)

// buildProgram gives a `go` controller its program, with counters if its coverage is measured.
func (c *controller) buildProgram(ctx context.Context) (err error) {
	cover := isCovered(c.spec, c.coverage)
	if c.program, err = c.options.Builder.build(ctx, *c.spec.Go, c.spec.Dir, cover); err == nil && cover {
		c.counters, err = c.coverage.Program(c.program)
	}
	return err
}

// isCovered is false of a package at a version, which is not in the user's module.
func isCovered(spec scenario.Controller, collector *coverage.Collector) bool {
	return collector != nil && (filepath.IsAbs(spec.Go.Path) || !strings.Contains(spec.Go.Path, "@"))
}

// readCounters takes in what an incarnation has covered so far, if that is asked for.
func (r *replica) readCounters(i *incarnation) {
	if r.counters == nil || r.counters.Read(i.PID()) {
		return
	}
	if family, ok := i.Container.(cri.Family); ok {
		for _, pid := range family.Processes() {
			r.counters.Read(pid)
		}
	}
}

// keepReadingCounters is for an end that gives no notice, such as a panic.
func (r *replica) keepReadingCounters(i *incarnation) {
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			r.readCounters(i)
		case <-i.Done():
			return
		}
	}
}

// reportRights says which of its rules the controller has used since it was prepared.
func (c *controller) reportRights() {
	if c.coverage != nil {
		c.coverage.AddRights(coverage.RightsOf(c.name, c.rules, c.options.History.Entries()[c.firstEntry:]))
	}
}
