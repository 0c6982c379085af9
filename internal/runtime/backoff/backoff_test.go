package backoff

import (
	"testing"
	"time"
)

func TestTheDelayDoublesUpToTheLongest(t *testing.T) {
	policy := Policy{First: 2, Longest: 11}
	for failures, want := range map[int]time.Duration{0: 0, 1: 2, 2: 4, 3: 8, 4: 11, 1000: 11} {
		if got := policy.Delay(failures); got != want {
			t.Errorf("after %d failures: got %d, want %d", failures, got, want)
		}
	}
}
