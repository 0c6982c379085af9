package outcome

import "strings"

// Difference is one way in which a run departs from the baselines.
type Difference struct {
	// Text says what is wrong. It shows no value of a Secret.
	Text string
	// Cause is the same for differences that one mistake would explain, in any run and at any checkpoint.
	Cause string
	// Before are steps for the checkpoint at which the compared span begins, and
	// After are those that then fail at its end. After is empty if no step can say it.
	Before, After []Step
	// Irreversible marks harm that waiting cannot undo.
	Irreversible bool

	// id is what NoteWithoutFault goes by.
	id         string
	checkpoint int
	severity   severity
}

// brief cuts a long text at its end, and with the dots by which a part of a Secret's value is still recognised.
func brief(text string) string {
	const longest = 160
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return text
}

// sameLines is the length of the whole lines with which two quoted texts both begin.
func sameLines(a, b string) (length int) {
	for line := range strings.SplitAfterSeq(a, `\n`) {
		if !strings.HasSuffix(line, `\n`) || !strings.HasPrefix(b[length:], line) {
			break
		}
		length += len(line)
	}
	return length
}

// IsLike reports whether another difference is the same, or is in the same field.
func (d Difference) IsLike(other Difference) bool {
	return d.Text == other.Text || d.InField() && d.Cause == other.Cause
}

// InField is true of a difference in a field. A field may be left to chance and yet
// have so few values, as which member leads has, that the baselines agree on it.
func (d Difference) InField() bool { return d.severity == altered || d.severity == unlinked }

// Excuse is a difference that was seen and let pass.
type Excuse struct {
	// What is an object's class, and perhaps a field.
	What string
	Why  Reason
}

// Reason completes "It was left out, since ...".
type Reason string

// The reasons for an Excuse.
const (
	Random       Reason = "it differs between the runs without a fault"
	Periodic     Reason = "it never stops changing"
	SeenClean    Reason = "it also came about in runs in which no fault had fired"
	Assigned     Reason = "the cluster fills it in"
	Diagnostic   Reason = "it tells how or when the controller came to the state"
	Blank        Reason = "it is empty or false in one run and missing in the other"
	Unseen       Reason = "it belongs to a state that the controller never saw"
	Inherited    Reason = "the older version left it so"
	Retained     Reason = "a controller may keep it on purpose"
	ExactCopy    Reason = "it was replaced by an exact copy"
	Revived      Reason = "it is a new claim, made for what an old view brought back for a moment"
	FilledIn     Reason = "the controller had filled it in, and the user's edit took it out"
	Timed        Reason = "it comes with time and no fault; `resync` says that a controller has such a timer"
	OfOneProcess Reason = "it may be the mark of the process that wrote it"
)

// severity orders differences, the most telling first.
type severity int

const (
	destroyed severity = iota
	missing
	surplus
	altered
	unlinked
	// derivative is for what built-in controllers make, which mostly follows from another difference.
	derivative
)

// Step is a step of a scenario, in the form in which it is written.
type Step struct {
	Expect    string    `json:"expect,omitempty"`
	Absent    string    `json:"absent,omitempty"`
	Check     string    `json:"check,omitempty"`
	Requests  string    `json:"requests,omitempty"`
	Mark      string    `json:"mark,omitempty"`
	Log       string    `json:"log,omitempty"`
	Matches   string    `json:"matches,omitempty"`
	Missing   bool      `json:"missing,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	As        string    `json:"as,omitempty"`
	Count     *int      `json:"count,omitempty"`
	Match     any       `json:"match,omitempty"`
	CEL       string    `json:"cel,omitempty"`
	When      *Selector `json:"when,omitempty"`
	Accepted  bool      `json:"accepted,omitempty"`
	Since     string    `json:"since,omitempty"`
	Max       *int      `json:"max,omitempty"`
	Within    string    `json:"within,omitempty"`
}

// Selector is a step's `when`.
type Selector struct {
	Verb     string `json:"verb,omitempty"`
	Resource string `json:"resource,omitempty"`
	Name     string `json:"name,omitempty"`
	Nth      int    `json:"nth,omitempty"`
}

func (c class) expect() Step { return Step{Expect: c.ref(), Namespace: c.namespace()} }

func (c class) absent() Step { return Step{Absent: c.ref(), Namespace: c.namespace()} }

func (c class) namespace() string {
	namespace, _ := template(c.otherNamespace)
	return namespace
}
