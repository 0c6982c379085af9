package apiproxy

import (
	"maps"
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
)

func TestTheProxyAndTheLanguageHaveTheSameFaults(t *testing.T) {
	proxy, language := slices.Sorted(maps.Keys(behaviours)), slices.Sorted(slices.Values(scenario.APIFaultNames()))
	if !slices.Equal(proxy, language) {
		t.Errorf("the proxy has %q, and the language %q", proxy, language)
	}
}

func TestEveryFaultActsOnRequestsOrOnReads(t *testing.T) {
	for name, b := range behaviours {
		if (b.stage != 0) != (b.intercept != nil) {
			t.Errorf("%s has one of stage and intercept without the other", name)
		}
		if (b.intercept != nil) == (b.holds != nil) {
			t.Errorf("%s must have either intercept or holds", name)
		}
	}
}
