package explore

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestRunsBeyondTheUsualBeginOnlyWhileTheMachineIdlesAndOnlySoMany(t *testing.T) {
	for idles, want := range map[bool]int{false: 2, true: 6} {
		synctest.Test(t, func(t *testing.T) {
			room, usual := newHeadroom(2, true), make(slots, 2)
			room.idle = func(wait func()) bool { wait(); return idles }
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			admitted := 0
			for _, ok := room.admit(ctx, usual); ok; _, ok = room.admit(ctx, usual) {
				admitted++
			}
			if admitted != want {
				t.Errorf("with idle cores %v, %d runs began, want %d", idles, admitted, want)
			}
		})
	}
}
