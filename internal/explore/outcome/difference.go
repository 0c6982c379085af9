package outcome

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

	// id is what Ignore goes by.
	id       string
	severity severity
}

// InField is true of a difference in a field. A field may be left to chance and yet
// have so few values, as which member leads has, that the baselines agree on it.
func (d Difference) InField() bool { return d.severity >= altered }

// severity orders differences, the most telling first.
type severity int

const (
	destroyed severity = iota
	missing
	surplus
	altered
	unlinked
)

// Step is a step of a scenario, in the form in which it is written.
type Step struct {
	Expect    string    `json:"expect,omitempty"`
	Absent    string    `json:"absent,omitempty"`
	Check     string    `json:"check,omitempty"`
	Requests  string    `json:"requests,omitempty"`
	Mark      string    `json:"mark,omitempty"`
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
