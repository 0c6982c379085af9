package explore

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/explore/outcome"
	"github.com/seatrial/seatrial/internal/runner"
	"github.com/seatrial/seatrial/internal/scenario"
)

// tick is how often a driver looks at the clock.
const tick = 40 * time.Millisecond

// driver takes a run through its steps, and follows its history meanwhile.
type driver struct {
	*activity
	run *runner.Run
	// end makes the run end at once, as an error.
	end context.CancelCauseFunc
	// release undoes the latest tie, and reports whether that was in time.
	release func() bool
}

// open begins a run that outlives ctx, once release has been called.
func (s *exploredScenario) open(ctx context.Context, setting *scenario.Scenario, options runner.RunOptions, periodic map[outcome.Field]bool) *driver {
	own, end := context.WithCancelCause(context.WithoutCancel(ctx))
	d := &driver{end: end}
	d.tie(ctx)
	d.run = s.pool.Open(own, setting, options)
	d.activity = newActivity(d.run.Namespace(), s.masks, periodic)
	return d
}

// tie has the run end when ctx does.
func (d *driver) tie(ctx context.Context) {
	d.release = context.AfterFunc(ctx, func() { d.end(context.Cause(ctx)) })
}

func (d *driver) finish() runner.Result {
	defer d.end(nil)
	defer d.release()
	result := d.run.Finish()
	d.catchUp()
	return result
}

func (d *driver) catchUp() {
	entries, _ := d.run.Since(d.next)
	for _, entry := range entries {
		if err := d.observe(entry); err != nil {
			d.end(err)
		}
	}
}

// until returns true once done does, or false once the run has been decided.
func (d *driver) until(done func(now time.Time) bool) bool {
	for ; d.run.Err() == nil; time.Sleep(tick) {
		// What happens between the two is then seen, rather than taken for silence.
		now := time.Now()
		if d.catchUp(); done(now) {
			return true
		}
	}
	return false
}

// do runs a step, and calls meanwhile, if it is set, for as long as that takes.
func (d *driver) do(step scenario.Step, meanwhile func(now time.Time)) (passed bool) {
	result := make(chan error, 1)
	go func() { result <- d.run.Do(step) }()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case err := <-result:
			d.catchUp()
			return err == nil
		case <-ticker.C:
			now := time.Now()
			if d.catchUp(); meanwhile != nil {
				meanwhile(now)
			}
		}
	}
}

// plant runs a step of a plan's. The faults that begin meanwhile are the plan's, and no others are.
func (d *driver) plant(p *planting) (passed bool) {
	d.catchUp()
	d.planting = p
	defer func() { d.planting = nil }()
	return d.do(p.step, nil)
}

// doAdded runs a step of exploration's own.
func (d *driver) doAdded(s *exploredScenario, written added) (passed bool) {
	step, err := s.parse(written)
	if err != nil {
		d.end(err)
		return false
	}
	return d.do(step, nil)
}
