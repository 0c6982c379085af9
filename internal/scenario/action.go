package scenario

import (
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

// Action is what a step does: a pointer to the type of one of the verbs. A Within of
// zero means that none was written, so the run's default applies.
type Action interface {
	// String sums the step up for people: "expect mysqlcluster/db".
	String() string
	// Traits say what kind of step it is, to those who plan and schedule runs.
	Traits() Traits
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

	// MayBeEmpty says that it is no mistake if the run has no object for it to judge.
	MayBeEmpty bool
}

// Manifests are objects, inline or read from a path, with ${{ }} expanded.
type Manifests []manifest.Object

// Kinds gives the kind of each object, with its group.
func (m Manifests) Kinds() []string {
	kinds := make([]string, len(m))
	for i, object := range m {
		kinds[i] = object.GroupVersionKind().GroupKind().String()
	}
	return kinds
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

// Injection holds the options of every fault.
type Injection struct {
	// MayNotFire makes it a warning, and not an error, if the fault hits nothing.
	MayNotFire bool
}

func (i *Injection) injection() *Injection { return i }

// fault is an action that embeds Injection.
type fault interface{ injection() *Injection }

// MayNotFire reports whether an action is a fault that is allowed to hit nothing.
func MayNotFire(a Action) bool {
	f, isFault := a.(fault)
	return isFault && f.injection().MayNotFire
}

// Target is what a fault hits.
type Target struct {
	Ref Ref
	Binding
	// Pick is how many of the selected to choose by the seed; 0 for all.
	Pick int
}

func (t *Target) isAPIServer() bool { return t.Ref.Kind == KindAPIServer }

// Inject is `inject`.
type Inject struct {
	Injection
	// Fault is one of APIFaultNames.
	Fault string
	// Controller is as written: "", "operator", "operator/0", "operator/leader" or "pod/NAME".
	Controller string
	When       When
	// Times is 0 for unlimited.
	Times   int
	For, By time.Duration
	// Lasts counts from the first hit, and For from the step.
	Lasts time.Duration
	Code  int
	// To is a mark.
	To string
	// BeforeDeleting has no Kind unless it was written.
	BeforeDeleting Ref
}
