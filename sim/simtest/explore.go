package simtest

import (
	"fmt"
	"testing"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/sim"
)

// Explore looks for the faults that break the passing scenarios in files and
// directories. It fails the test if it finds one, or could put none to the test.
// A Ginkgo spec calls [sim.Explore], and expects its result's Err to succeed.
func Explore(t *testing.T, options sim.Options, search sim.Search, paths ...string) {
	t.Helper()
	exploration, err := sim.Explore(testContext(t), options, search, paths...)
	if err != nil {
		t.Fatalf("\n%v", report.Inert(err.Error()))
	}
	fmt.Fprintln(t.Output(), exploration)
	if exploration.Err() != nil {
		t.Fail()
	}
}
