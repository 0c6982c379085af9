package scenario

import (
	"regexp"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Step is one item of `steps`.
type Step struct {
	Position source.Position
	Name     string
	Verb     string
	// Action is resolved when the step begins.
	Action Lazy[Action]
}

// Action is what a step does: a pointer to one of the types below. A Within of
// zero means that none was written, so the run's default applies.
type Action interface {
	// String sums the step up for people: "expect mysqlcluster/db".
	String() string
}

// Binding holds the names under which a step keeps what it chose.
type Binding struct{ As, AsList string }

// Condition is an `expect`, `absent` or `check`.
type Condition struct {
	Position source.Position
	// Name is what an item of `always`, `never` or `order` is called, if anything.
	Name string
	// Check is set for `check`, and then nothing below is.
	Check *expr.Program

	Absent bool
	Ref    Ref
	Count  *int
	// Match is a JSON object.
	Match map[string]any
	// Type and Status come from `condition`; Status defaults to "True".
	Type, Status string
	CEL          *expr.Program
	Changed      bool
}

// Invariant is an item of `always` or `never`.
type Invariant struct {
	Condition
	MayBeEmpty bool
}

// Manifests are objects, inline or read from a path, with ${{ }} expanded.
type Manifests []manifest.Object

// Wait is a condition used as a step.
type Wait struct {
	Condition
	Binding
	Within, For time.Duration
}

// Apply is `apply`.
type Apply struct {
	Binding
	Objects  Manifests
	Rejected *regexp.Regexp
	Within   time.Duration
}

// Patch is `patch`.
type Patch struct {
	Ref Ref
	Binding
	// Merge is the patch as JSON.
	Merge       []byte
	Subresource string
	Rejected    *regexp.Regexp
	Within      time.Duration
}

// Delete is `delete`.
type Delete struct {
	Ref Ref
	Binding
	Wait bool
	// Cascade is "background", "foreground" or "orphan".
	Cascade  string
	Grace    *time.Duration
	Rejected *regexp.Regexp
	Within   time.Duration
}

// Settle is `settle`.
type Settle struct{ Quiet, Within time.Duration }

// Mark is `mark`.
type Mark struct{ Name string }

// Order is `order`.
type Order struct {
	Conditions []Condition
	Since      string
	Within     time.Duration
}

// When selects API requests.
type When struct {
	// Verb, Resource and Name are empty to select any.
	Verb string
	// Resource is "secrets", "widgets/status" or "widgets.example.com".
	Resource string
	Name     string
	// Nth counts from 1.
	Nth int
}

// Requests is `requests`.
type Requests struct {
	Ref      Ref
	When     When
	Since    string
	Accepted bool
	Min, Max *int
}

// Metric is `metric`.
type Metric struct {
	Ref     Ref
	Series  string
	Labels  map[string]string
	CEL     *expr.Program
	Missing bool
	Within  time.Duration
}

// Log is `log`.
type Log struct {
	Ref Ref
	Binding
	Matches *regexp.Regexp
	Since   string
	Within  time.Duration
}

// Login is a database's administrator, whose password is under Key in Secret.
type Login struct{ User, Secret, Key string }

// SQL is `sql`.
type SQL struct {
	Ref Ref
	Binding
	Query      string
	CEL        *expr.Program
	Rejected   *regexp.Regexp
	Background bool
	Within     time.Duration
	// Login is nil for root with MYSQL_ROOT_PASSWORD.
	Login *Login
}

// Traffic is `traffic`.
type Traffic struct {
	Service   string
	Clients   int
	MaxOutage time.Duration
	// Login is nil for root with MYSQL_ROOT_PASSWORD.
	Login *Login
}

// Run is `run`.
type Run struct {
	// Command is the list as written, or a shell line as {"sh", "-c", line}.
	Command []string
	// Dir is the absolute working directory.
	Dir      string
	ExitCode int
	Stdout   *regexp.Regexp
	Within   time.Duration
}

// Sleep is `sleep`.
type Sleep struct{ For time.Duration }

// Target is what a fault hits.
type Target struct {
	Ref Ref
	Binding
	// Pick is how many of the selected to choose by the seed; 0 for all.
	Pick int
}

// Kill is `kill`, and `wipe` if Wipe is set.
type Kill struct {
	Target
	Wipe bool
	Down time.Duration
	// StayDown is `down: true`.
	StayDown bool
}

// Stop is `stop`.
type Stop struct{ Target }

// Start is `start`.
type Start struct{ Target }

// Freeze is `freeze`.
type Freeze struct {
	Target
	For time.Duration
}

// Resume is `resume`.
type Resume struct{ Target }

// Unready is `unready`.
type Unready struct {
	Target
	For time.Duration
}

// Link is `partition`, or `slow` if By is set.
type Link struct {
	Target
	// From is empty for everything.
	From    []Ref
	OneWay  bool
	By, For time.Duration
}

// Inject is `inject`.
type Inject struct {
	// Fault is "error", "delay", "lose-reply", "crash-before", "crash-after", "lag", "skip" or "rewind".
	Fault string
	// Controller is as written: "", "operator", "operator/0", "operator/leader" or "pod/NAME".
	Controller string
	When       When
	// Times is 0 for unlimited.
	Times   int
	For, By time.Duration
	Code    int
	// To is a mark.
	To string
	// BeforeDeleting has no Kind unless it was written.
	BeforeDeleting Ref
	// MayNotFire makes a fault that never fires a warning.
	MayNotFire bool
}

// Heal is `heal`.
type Heal struct {
	// Name is a step's name, or "all".
	Name string
}

// Chaos is `chaos`.
type Chaos struct {
	Faults     []Step
	For, Every time.Duration
	AtOnce     int
}
