package proc

import (
	"math/rand/v2"
	"strconv"
)

// A mark is a number that one child has and that all its descendants inherit. It is
// in their environment and, on Linux, in a resource limit, which neither `env -i`,
// setsid nor the death of a parent takes away.
type mark uint64

const (
	// markVariable, followed by the harness's number, names the variable that holds a mark.
	markVariable = "SEATRIAL_CHILD_"
	// marksPerHarness leaves a mark's last nine digits to count children. The ten before them are the harness's number.
	marksPerHarness = 1_000_000_000
)

// newHarnessNumber has ten digits, and keeps every mark within 63 bits.
func newHarnessNumber() uint64 { return 1_000_000_000 + rand.Uint64N(8_000_000_000) }

// entry is the mark as it stands in an environment.
func (m mark) entry() string {
	return markVariable + strconv.FormatUint(uint64(m)/marksPerHarness, 10) + "=" + strconv.FormatUint(uint64(m), 10)
}
