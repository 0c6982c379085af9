// Package backoff says how long to wait before trying again what keeps failing.
package backoff

import "time"

// Policy doubles the wait with each failure in a row, from First up to Longest.
type Policy struct {
	First, Longest time.Duration
	// ResetAfter is how long a program must run for its earlier failures to be forgotten.
	ResetAfter time.Duration
}

// Delay is the wait after a number of failures in a row. It is zero after none.
func (p Policy) Delay(failures int) time.Duration {
	var delay time.Duration
	for ; failures > 0 && delay < p.Longest; failures-- {
		delay = max(2*delay, p.First)
	}
	return min(delay, p.Longest)
}

// Resets reports whether a program that began at some time, and has just exited, starts afresh.
func (p Policy) Resets(began time.Time) bool { return time.Since(began) > p.ResetAfter }
