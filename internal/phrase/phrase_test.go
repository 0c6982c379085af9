package phrase_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/phrase"
)

func TestOnlyOneTakesTheSingular(t *testing.T) {
	for n, want := range []string{"0 rows", "1 row", "2 rows"} {
		if got := phrase.Count(n, "row"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASlipIsNotAnotherWord(t *testing.T) {
	for words, want := range map[[2]string]bool{
		{"Ready", "redy"}: true, {"Ready", "Raedy"}: true, {"Healthy", "Unhealthy"}: false, {"Degraded", "Upgraded"}: false,
	} {
		if got := phrase.OneSlipApart(words[0], words[1]); got != want {
			t.Errorf("%s: got %t", words, got)
		}
	}
}
