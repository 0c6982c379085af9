package suite

import (
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/source"
)

// The verbs of Seatrial's own that operations are like.
const (
	LikeApply  = "apply"
	LikeDelete = "delete"
	LikeExpect = "expect"
	LikeAbsent = "absent"
	LikeRun    = "run"
	// LikeLog only looks: it neither writes nor waits.
	LikeLog = "log"
	// LikeMark prepares for the operations after it.
	LikeMark = "mark"
)

// Outline is what those who plan a run know of an operation of either tool.
type Outline struct {
	Position source.Position
	// Like is the verb that does the same.
	Like string
	// Summary sums it up for people: "assert ready.yaml".
	Summary string
	// Timeout is zero if there is none.
	Timeout time.Duration
	// Repeatable says that it is an assertion which can be judged again at no cost and to no effect.
	Repeatable bool
	// Unawaited says that it is a deletion which does not wait for the objects to go.
	Unawaited bool
	// Commands are the command lines that it runs, as words.
	Commands [][]string
}

// Preview is what an operation is about, as far as that is known before the run.
type Preview struct {
	Documents []Document
	// ReachesOut says that it may need more of the cluster than the test's namespace.
	ReachesOut bool
}

func previewOf(documents []Document) Preview {
	return Preview{Documents: documents, ReachesOut: slices.ContainsFunc(documents, Document.reachesOut)}
}
