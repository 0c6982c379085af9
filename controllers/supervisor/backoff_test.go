package supervisor_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatrial/seatrial/controllers/supervisor"
)

// pauses returns the wait after each run of a controller that fails after these lifetimes.
func pauses(t *testing.T, backoff supervisor.Backoff, lifetimes ...time.Duration) (waits []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var failed time.Time
		s := supervisor.New(backoff)
		register(t, s, "fragile", supervisor.EachReplica, func(context.Context) error {
			if !failed.IsZero() {
				waits = append(waits, time.Since(failed))
			}
			if len(waits) == len(lifetimes) {
				cancel()
				return nil
			}
			time.Sleep(lifetimes[len(waits)])
			failed = time.Now()
			return errors.New("broken")
		})
		if err := s.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	return waits
}

func TestBackoffDoublesFromHalfASecondToAMinuteWithJitter(t *testing.T) {
	waits := pauses(t, supervisor.Backoff{}, make([]time.Duration, 100)...)
	least := 500 * time.Millisecond
	for i, wait := range waits {
		if most := least + least/4; wait < least || wait > most {
			t.Errorf("wait %d is %s, want %s to %s", i+1, wait, least, most)
		}
		least = min(2*least, 48*time.Second)
	}
	if capped := waits[10:]; slices.Min(capped) == slices.Max(capped) {
		t.Errorf("at the cap, every wait is %s", capped[0])
	}
}

func TestALongRunIsRestartedAtOnceAndForgivesEarlierFailures(t *testing.T) {
	waits := pauses(t, supervisor.Backoff{}, 0, 0, 0, time.Minute-time.Second, time.Minute, 0)
	if waits[3] < 4*time.Second || waits[4] != 0 || waits[5] < 500*time.Millisecond || waits[5] > 625*time.Millisecond {
		t.Errorf("the waits are %v, want them to end with 4s or more, 0s, and about 500ms", waits)
	}
}

func TestBackoffWithEqualBoundsIsConstant(t *testing.T) {
	waits := pauses(t, supervisor.Backoff{Min: time.Second, Max: time.Second}, 0, 0, 0)
	if !slices.Equal(waits, []time.Duration{time.Second, time.Second, time.Second}) {
		t.Errorf("the waits are %v", waits)
	}
}

func TestASingletonThatIsDeposedDuringItsBackoffStaysDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, runs := supervisor.New(supervisor.Backoff{}), 0
		register(t, s, "fragile", supervisor.Singleton, func(context.Context) error {
			runs++
			return errors.New("broken")
		})
		s.SetLeader(true)
		stop := background(t, s.Run)
		synctest.Wait()
		s.SetLeader(false)
		time.Sleep(time.Hour)
		stop()
		if runs != 1 {
			t.Errorf("it ran %d times", runs)
		}
	})
}
