package check

import "github.com/seatrial/seatrial/internal/scenario/source"

// Violation says that what a scenario states did not hold.
type Violation struct {
	// Position is zero if the violation belongs to the step that is running.
	Position source.Position
	Message  string
	Details  []string
	// Seq is the history entry that shows it, or 0.
	Seq int
}

func (v *Violation) Error() string { return v.Message }

// Inconclusive says that a check neither passed nor failed: it never had
// anything to judge.
type Inconclusive struct {
	Position source.Position
	Message  string
	Details  []string
}

func (i *Inconclusive) Error() string { return i.Message }
