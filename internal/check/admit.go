package check

import (
	"fmt"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
)

// admit resolves the condition's kinds, and refuses it if their schemas show that
// no object could meet it. In a `never` or an `absent`, that would be a pass.
func (p *Probe) admit() (err error) {
	c := p.condition
	if c.Check == nil {
		if p.selection, err = p.state.selection(c.Ref); err == nil {
			err = p.selection.admitNames()
		}
		if err != nil {
			return c.Position.Errorf("%w", err)
		}
		if err := p.selection.kind.Shape.Admits(c.Match); err != nil {
			return c.Position.Errorf("match on a %s: %w", p.selection.kind.Kind, err)
		}
	}
	if program := p.program(); program != nil {
		if err := p.admitExpression(program); err != nil {
			return err
		}
	}
	if wantsNone(c) {
		return p.admitStatusCondition()
	}
	return nil
}

// admitExpression looks ahead, since an evaluation may never reach a mistyped
// kind, and has() hides a mistyped field.
func (p *Probe) admitExpression(program *expr.Program) error {
	at, kinds := p.condition.Position, map[string]Kind{}
	for _, reference := range program.Refs() {
		ref, err := scenario.ParseRef(reference)
		if err == nil {
			kinds[reference], err = p.state.kinds.Resolve(ref.Kind)
		}
		if err == nil && ref.Name != "" {
			err = kinds[reference].AdmitName(ref.Name)
		}
		if err != nil {
			return at.Errorf("%w", err)
		}
	}
	for _, read := range program.Reads() {
		kind := kinds[read.Ref]
		if read.Name == "self" {
			kind = p.selection.kind
		}
		if err := kind.Shape.admitRead(read); err != nil {
			return &Inconclusive{Position: at, Message: fmt.Sprintf("%s does not fit a %s: %v", program, kind.Kind, err)}
		}
	}
	return nil
}

// admitStatusCondition refuses a `condition` that the kind has no place for.
func (p *Probe) admitStatusCondition() error {
	c, kind := p.condition, p.selection.kind
	if c.Type == "" {
		return nil
	}
	if err := kind.Shape.admitRead(expr.Read{Path: []string{"status", "conditions", expr.Each, "type"}, Compared: []any{c.Type}}); err != nil {
		return c.Position.Errorf("condition on a %s: %w", kind.Kind, err)
	}
	return nil
}

// wantsNone is true of `absent`, and of `count: 0`, which is another way to write it.
func wantsNone(c scenario.Condition) bool { return c.Absent || c.Count != nil && *c.Count == 0 }
