package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
)

// Context is what a condition is judged with, besides the objects.
type Context struct {
	Scope expr.Scope
	// Disturbed is the revision of the latest fault, apply or patch, for `changed`.
	Disturbed int64
	// Own are the revisions of that step's own writes, which `changed` passes over.
	Own []int64
	// Ended, if set, returns an error once nobody waits for the outcome.
	Ended func() error
	// Allowance, if set, is how long the expression may take over all its evaluations.
	Allowance time.Duration
}

// Probe follows one condition through a State's changes. It looks again only at
// what a change can have affected, so its cost does not grow with the state.
type Probe struct {
	condition scenario.Condition
	context   Context
	state     *State
	world     *world
	selection selection
	// loops are the lists of objects that its expression goes through.
	loops []expr.Listing

	// unmet holds each chosen object, with the reasons why it does not meet the options.
	unmet map[history.Key][]string
	met   int
	// truth is the value of a `check`.
	truth bool

	// chose is set once the reference has chosen an object.
	chose bool
	// conditionTypes holds those that the chosen objects have had, if `condition` asks for one.
	conditionTypes map[string]bool
	// evaluated is set once the expression has had a value; lacking is why it has none now.
	evaluated bool
	lacking   error
	// tested is set once it has had a value with an object to look at; untested is why it once had none.
	tested   bool
	untested error
	// spent is how long its evaluations have taken.
	spent time.Duration
}

// NewProbe judges a condition in the state as it is.
func NewProbe(state *State, condition scenario.Condition, context Context) (*Probe, error) {
	p := &Probe{condition: condition, state: state, world: newWorld(state), conditionTypes: map[string]bool{}}
	if err := p.admit(); err != nil {
		return nil, err
	}
	if program := p.program(); program != nil {
		p.loops = program.Loops()
	}
	return p, p.Rejudge(context)
}

func (p *Probe) program() *expr.Program {
	if p.condition.Check != nil {
		return p.condition.Check
	}
	return p.condition.CEL
}

// Rejudge judges the condition afresh, in a new context.
func (p *Probe) Rejudge(context Context) (err error) {
	p.context = context
	p.context.Scope.World = p.world
	if p.condition.Check != nil {
		p.truth, err = p.evaluate(p.context.Scope)
		return err
	}
	p.unmet, p.met = map[history.Key][]string{}, 0
	for _, object := range p.state.selected(p.selection) {
		if err := p.judge(object); err != nil {
			return err
		}
	}
	return nil
}

// Observe takes account of an entry that has just been applied to the state.
func (p *Probe) Observe(entry history.Entry) error {
	change := entry.Change
	switch {
	case change == nil:
		return nil
	case p.world.read[change.GroupKind()]:
		return p.Rejudge(p.context)
	case p.condition.Check != nil || change.GroupKind() != p.selection.kind.GroupKind():
		return nil
	}
	if reasons, chosen := p.unmet[change.Key]; chosen && len(reasons) == 0 {
		p.met--
	}
	delete(p.unmet, change.Key)
	if change.Type == history.Deleted || !p.selection.includes(change) {
		return nil
	}
	return p.judge(p.state.Get(change.Key))
}

// concerns reports whether a change is to a kind on which the condition depends.
func (p *Probe) concerns(change *history.Change) bool {
	return p.world.read[change.GroupKind()] || change.GroupKind() == p.selection.kind.GroupKind()
}

func (p *Probe) judge(object *Object) error {
	reasons, err := p.shortcomings(object)
	if err != nil {
		return err
	}
	p.chose, p.unmet[object.Key] = true, reasons
	if len(reasons) == 0 {
		p.met++
	}
	return nil
}

func (p *Probe) shortcomings(object *Object) ([]string, error) {
	c := p.condition
	var reasons []string
	if c.Changed && (object.Revision <= p.context.Disturbed || slices.Contains(p.context.Own, object.Revision)) {
		reasons = append(reasons, "changed: it has not been written since the latest fault, apply or patch")
	}
	if len(c.Match) == 0 && c.Type == "" && c.CEL == nil {
		return reasons, nil
	}
	content, err := object.Content()
	if err != nil {
		return nil, err
	}
	departures := Mismatches(c.Match, content, p.selection.kind.Shape)
	if len(departures) > 0 && matchesButForQuotes(c.Match, content, p.selection.kind.Shape) {
		return nil, c.Position.Errorf("match on %s: %s; only the type differs, so add or remove quotes", object, departures[0])
	}
	reasons = append(reasons, departures...)
	if c.Type != "" {
		for _, condition := range statusConditions(content) {
			p.conditionTypes[text(condition, "type")] = true
		}
		if reason := ConditionMismatch(content, c.Type, c.Status); reason != "" {
			reasons = append(reasons, reason)
		}
	}
	// The other options guard the expression, as && would.
	if c.CEL == nil || len(reasons) > 0 {
		return reasons, nil
	}
	scope := p.context.Scope.With("self", content)
	holds, err := p.evaluate(scope)
	if holds || err != nil {
		return nil, err
	}
	return []string{"cel: " + p.untrue(scope)}, nil
}

func (p *Probe) evaluate(scope expr.Scope) (bool, error) {
	if err := p.mayGoOn(); err != nil {
		return false, err
	}
	p.world.found, p.world.missed = false, ""
	began := time.Now()
	holds, err := p.program().Holds(scope)
	p.spent += time.Since(began)
	var missing *expr.EvalError
	switch {
	case errors.As(err, &missing):
		if p.lacking = err; p.world.missed != "" {
			p.lacking = fmt.Errorf("%w (there is no %s)", err, p.world.missed)
		}
		if p.world.found {
			p.untested = err
		}
	case err != nil:
		return false, p.condition.Position.Errorf("%w", err)
	default:
		p.evaluated, p.lacking = true, nil
		p.tested = p.tested || p.world.found || p.condition.Check == nil
	}
	return holds, nil
}

// mayGoOn is asked before each evaluation: one is bounded, but there is one for every object at every change.
func (p *Probe) mayGoOn() error {
	if ended := p.context.Ended; ended != nil && ended() != nil {
		return ended()
	}
	if p.context.Allowance > 0 && p.spent > p.context.Allowance {
		return &Inconclusive{
			Position: p.condition.Position,
			Message:  fmt.Sprintf("%s takes longer to evaluate than the step may last", p.program()),
			Details:  []string{"it is evaluated for each chosen object, at every change to a kind that it reads"},
		}
	}
	return nil
}

// untrue says why the expression, which has just been evaluated, does not hold.
func (p *Probe) untrue(scope expr.Scope) string {
	if p.lacking != nil {
		return fmt.Sprintf("%s has no value: %v", p.program(), p.lacking)
	}
	return p.program().String() + " is false" + operands(p.program(), scope)
}

// Holds reports whether the condition holds in the state as it is.
func (p *Probe) Holds() bool {
	switch c := p.condition; {
	case c.Check != nil:
		return p.truth
	case c.Absent:
		return p.met == 0
	case c.Count != nil:
		return p.met == *c.Count
	}
	return p.met > 0
}

// Met returns the objects that meet the condition's options, sorted by name.
func (p *Probe) Met() []*Object {
	return slices.DeleteFunc(p.chosen(), func(o *Object) bool { return len(p.unmet[o.Key]) > 0 })
}

func (p *Probe) chosen() []*Object {
	var objects []*Object
	for key := range maps.Keys(p.unmet) {
		objects = append(objects, p.state.Get(key))
	}
	slices.SortFunc(objects, byName)
	return objects
}

func (p *Probe) neverEvaluated() bool { return !p.evaluated && p.lacking != nil }

// Unevaluated returns an *Inconclusive if the condition's expression was tried
// and never once had a value.
func (p *Probe) Unevaluated() error {
	if !p.neverEvaluated() {
		return nil
	}
	advice := "if the field may rightly be missing, guard it with has()"
	if p.world.missed != "" {
		advice = "if the object may rightly be missing, compare it with null first"
	}
	return &Inconclusive{
		Position: p.condition.Position,
		Message:  fmt.Sprintf("%s never had a value: %v", p.program(), p.lacking),
		Details:  []string{advice},
	}
}

// Explain sets what was wanted beside what is there. entries is the history so far.
func (p *Probe) Explain(entries []history.Entry, now time.Time) []string {
	c := p.condition
	if c.Check != nil {
		if p.truth {
			return []string{c.Check.String() + " is true" + operands(c.Check, p.context.Scope)}
		}
		return []string{p.untrue(p.context.Scope)}
	}
	objects := p.chosen()
	if c.Absent != p.Holds() {
		objects = p.Met()
	}
	if len(objects) == 0 {
		return []string{p.nothingThere()}
	}
	var lines []string
	if c.Count != nil {
		lines = append(lines, fmt.Sprintf("count: want %d, got %d", *c.Count, p.met))
	}
	const most = 7
	for _, object := range objects[:min(most, len(objects))] {
		prefix, reasons := object.String()+": ", p.unmet[object.Key]
		if len(reasons) == 0 {
			reasons = []string{Presence(object)}
		} else if c.Ref.Name != "" {
			prefix = ""
		}
		for _, reason := range reasons {
			lines = append(lines, prefix+reason)
		}
	}
	if len(objects) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(objects)-most))
	}
	latest := slices.MaxFunc(objects, func(a, b *Object) int { return a.Seq - b.Seq })
	return append(lines, lastChanged(latest, entries, now))
}
