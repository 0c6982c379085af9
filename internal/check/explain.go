package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
)

// describe names a condition for people.
func describe(c scenario.Condition) string {
	if c.Name != "" {
		return strconv.Quote(c.Name)
	}
	if c.Check != nil {
		return "check " + c.Check.String()
	}
	verb := "expect "
	if c.Absent {
		verb = "absent "
	}
	if c.Type != "" {
		return fmt.Sprintf("%s%s with %s=%s", verb, c.Ref, c.Type, c.Status)
	}
	return verb + c.Ref.String()
}

// operands gives the values of the fields and counts that an expression compares.
func operands(program *expr.Program, scope expr.Scope) string {
	var values []string
	for _, operand := range program.Operands() {
		if value, err := operand.Eval(scope); err == nil {
			values = append(values, fmt.Sprintf("%s is %s", operand, show(value)))
		}
	}
	if len(values) == 0 {
		return ""
	}
	return " (" + strings.Join(values, ", ") + ")"
}

func (p *Probe) nothingThere() string {
	all := p.selection
	all.name, all.labels = "", labels.Everything()
	var names []string
	for _, object := range p.state.selected(all) {
		names = append(names, object.Name)
	}
	line := "there is no " + p.condition.Ref.String()
	const most = 10
	switch {
	case len(names) > most:
		return fmt.Sprintf("%s; of that kind there are %s and %d more", line, strings.Join(names[:most], ", "), len(names)-most)
	case len(names) > 1:
		return line + "; of that kind there are " + phrase.List(names, "and")
	case len(names) == 1:
		return line + "; of that kind there is " + names[0]
	}
	return line
}

// Presence says that an object is there, and what holds it if it is being deleted.
func Presence(object *Object) string {
	var partial metav1.PartialObjectMetadata
	if err := object.Decode(&partial); err != nil || partial.DeletionTimestamp == nil {
		return "is there"
	}
	switch len(partial.Finalizers) {
	case 0:
		return "is being deleted"
	case 1:
		return "is being deleted, and held by the finalizer " + partial.Finalizers[0]
	}
	return "is being deleted, and held by the finalizers " + strings.Join(partial.Finalizers, ", ")
}

func lastChanged(object *Object, entries []history.Entry, now time.Time) string {
	line := fmt.Sprintf("last changed %.1fs ago", now.Sub(object.At).Seconds())
	if writer := writerOf(entries, object.Seq); writer != "" {
		return line + " by " + writer
	}
	return line
}

// writerOf names who made the change at entries[seq]: the party whose request it
// was, or else the field manager that wrote last. It is "" if neither is known.
func writerOf(entries []history.Entry, seq int) string {
	changed := entries[seq]
	// A request and its change are recorded within moments of each other, in either order.
	const nearby = 200
	for _, entry := range entries[max(0, seq-nearby):min(len(entries), seq+nearby)] {
		// A later write that changes nothing is answered with the same revision.
		if r := entry.Request; r != nil && r.IsWrite() && r.Revision == changed.Change.Revision && !entry.At.Add(-r.Took).After(changed.At) {
			return r.Party.String()
		}
	}
	var partial metav1.PartialObjectMetadata
	if err := changed.Change.Decode(&partial); err != nil {
		return ""
	}
	managers := slices.DeleteFunc(partial.ManagedFields, func(m metav1.ManagedFieldsEntry) bool { return m.Time == nil })
	if len(managers) == 0 {
		return ""
	}
	slices.SortStableFunc(managers, func(a, b metav1.ManagedFieldsEntry) int { return b.Time.Compare(a.Time.Time) })
	// Managers' times are in whole seconds, so several may have an equal claim.
	latest := managers[0].Time
	managers = slices.DeleteFunc(managers, func(m metav1.ManagedFieldsEntry) bool { return !m.Time.Equal(latest) })
	// Only a write to the status subresource changes a status, and it changes nothing else.
	if ofStatus, known := changesStatus(entries, seq); known {
		if fitting := slices.DeleteFunc(slices.Clone(managers), func(m metav1.ManagedFieldsEntry) bool { return (m.Subresource == "status") != ofStatus }); len(fitting) > 0 {
			managers = fitting
		}
	}
	var names []string
	for _, manager := range managers {
		if !slices.Contains(names, manager.Manager) {
			names = append(names, manager.Manager)
		}
	}
	return strings.Join(names, " or ")
}

// changesStatus compares the change at entries[seq] with the object's last before it, if there is one.
func changesStatus(entries []history.Entry, seq int) (changes, known bool) {
	change := entries[seq].Change
	for _, entry := range slices.Backward(entries[:seq]) {
		if entry.Change != nil && entry.Change.Key == change.Key {
			var before, after struct{ Status json.RawMessage }
			known = json.Unmarshal(entry.Change.Object, &before) == nil && json.Unmarshal(change.Object, &after) == nil
			return !bytes.Equal(before.Status, after.Status), known
		}
	}
	return false, false
}
