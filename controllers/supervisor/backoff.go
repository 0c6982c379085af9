package supervisor

import (
	"math/rand/v2"
	"time"
)

// Backoff paces the restarts of a failing controller. The delay doubles from
// Min to Max, with jitter. A run that lasted Max counts as a good one: it is
// restarted at once, and the next delay is Min again.
type Backoff struct {
	// Min defaults to 500 ms.
	Min time.Duration
	// Max defaults to one minute.
	Max time.Duration
}

func (b Backoff) withDefaults() Backoff {
	if b.Min <= 0 {
		b.Min = 500 * time.Millisecond
	}
	if b.Max <= 0 {
		b.Max = time.Minute
	}
	b.Max = max(b.Min, b.Max)
	return b
}

// delay is the wait after so many short runs in a row. It falls in a window a
// fifth wide that stays within Min and Max, so that replicas which fail
// together stay spread out even at the cap.
func (b Backoff) delay(failures int) time.Duration {
	if failures == 0 {
		return 0
	}
	high := b.Min + b.Min/4
	for ; failures > 1 && high < b.Max; failures-- {
		high *= 2
	}
	high = min(high, b.Max)
	low := max(high-high/5, b.Min)
	return low + rand.N(high-low+1)
}
