package step

import (
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
)

func TestEveryVerbHasOneHandler(t *testing.T) {
	for verb, action := range scenario.Actions() {
		accepting := slices.DeleteFunc(handlers(), func(h handler) bool { return !h.accepts(action) })
		if len(accepting) != 1 {
			t.Errorf("%s has %d rows in handlers, want 1", verb, len(accepting))
		}
	}
}
