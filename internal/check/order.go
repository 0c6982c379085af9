package check

import (
	"cmp"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/scenario"
)

// Order judges that conditions come to hold one after another. A condition's
// time is the revision of its first change from false to true.
type Order struct {
	probes []*Probe
	// held is each condition's value at the last entry; wasFalse, whether it has been false.
	held, wasFalse []bool
	// next is the condition whose turn it is.
	next int
	// overtaken is set once a later condition has come to hold first.
	overtaken error
}

// NewOrder begins at the state as it is.
func NewOrder(state *State, conditions []scenario.Condition, context Context) (*Order, error) {
	o := &Order{}
	for _, condition := range conditions {
		probe, err := NewProbe(state, condition, context)
		if err != nil {
			return nil, err
		}
		o.probes = append(o.probes, probe)
		o.held = append(o.held, probe.Holds())
		o.wasFalse = append(o.wasFalse, !probe.Holds())
	}
	return o, nil
}

// Done reports whether every condition has come to hold, in order.
func (o *Order) Done() bool { return o.next == len(o.probes) }

// Observe takes account of entries[seq], which has just been applied to the
// state. It returns a *Violation once a condition has come to hold out of turn,
// but not while the one that it overtook may be an expression with a mistake in it.
func (o *Order) Observe(entries []history.Entry, seq int) error {
	var err error
	if o.overtaken == nil {
		err = o.advance(entries, seq)
	} else {
		err = o.probes[o.next].Observe(entries[seq])
	}
	if err != nil || o.overtaken == nil || o.probes[o.next].neverEvaluated() {
		return err
	}
	return o.overtaken
}

func (o *Order) advance(entries []history.Entry, seq int) error {
	entry, turn := entries[seq], o.next
	for i := turn; i < len(o.probes); i++ {
		probe := o.probes[i]
		if err := probe.Observe(entry); err != nil {
			return err
		}
		rose := probe.Holds() && !o.held[i]
		o.held[i], o.wasFalse[i] = probe.Holds(), o.wasFalse[i] || !probe.Holds()
		switch {
		case rose && i == turn:
			o.next++
		case rose:
			o.overtaken = o.outOfTurn(i, turn, entries, seq)
			return nil
		}
	}
	return nil
}

func (o *Order) outOfTurn(early, turn int, entries []history.Entry, seq int) error {
	relation, details := "before", o.waitingFor(turn, entries, entries[seq].At)
	if o.next > turn {
		relation, details = "at the same revision as", nil
	}
	return &Violation{
		Message: fmt.Sprintf("%s came to hold at revision %d, %s %s", o.name(early), entries[seq].Change.Revision, relation, o.name(turn)),
		Details: details,
		Seq:     seq,
	}
}

// Unfinished says what the order is still waiting for.
func (o *Order) Unfinished(entries []history.Entry, now time.Time, within time.Duration) error {
	if err := cmp.Or(o.probes[o.next].Unevaluated(), o.probes[o.next].Vacuous()); err != nil {
		return err
	}
	return &Violation{
		Message: fmt.Sprintf("%s did not come to hold within %s", o.name(o.next), within),
		Details: o.waitingFor(o.next, entries, now),
	}
}

func (o *Order) waitingFor(i int, entries []history.Entry, now time.Time) []string {
	if !o.wasFalse[i] {
		return []string{o.name(i) + " has held all along, so it has no time: order needs a change from false to true"}
	}
	return o.probes[i].Explain(entries, now)
}

func (o *Order) name(i int) string {
	return fmt.Sprintf("item %d (%s)", i+1, describe(o.probes[i].condition))
}
