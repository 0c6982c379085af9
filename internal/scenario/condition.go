package scenario

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

var conditionVerbs = []string{"expect", "absent", "check"}

func (c *Condition) keys(verb string) []key {
	if verb == "check" {
		return []key{cel().key("check", &c.Check,
			"Holds when the expression is true. It reads the cluster through `object()` and `objects()`.")}
	}
	c.Absent = verb == "absent"
	head := []key{objectRef.key("absent", &c.Ref, "Holds when no object that the reference names meets all of the options.")}
	if !c.Absent {
		head = []key{
			objectRef.key("expect", &c.Ref, "Holds when the object exists and meets all of the options. For a bare kind, one such object is enough."),
			optional(natural).key("count", &c.Count, "Exactly this many objects must meet the options."),
		}
	}
	status := textThat("`TYPE` or `TYPE=STATUS`", c.readStatus)
	return slices.Concat(head, []key{
		fieldsOf(&c.Ref).key("match", &c.Match, "The object has at least these fields, with these values."),
		status.key("condition", new(string), "The object has this entry in `status.conditions`, for its current generation. The status defaults to `True`."),
		cel("self").key("cel", &c.CEL, "The expression is true of the object, which is `self`."),
		boolean.key("changed", &c.Changed, "The object has been written since the latest fault, `apply` or `patch`."),
	}, c.Ref.narrowing())
}

func (c *Condition) readStatus(r *reader, n *yamlfile.Node, text string) {
	name, status, found := strings.Cut(text, "=")
	c.Type, c.Status = strings.TrimSpace(name), "True"
	if found {
		c.Status = strings.TrimSpace(status)
	}
	usual, near := phrase.Nearest(c.Status, []string{"True", "False", "Unknown"})
	switch _, isBoolean := yamlfile.OldBool(c.Status); {
	case strings.EqualFold(c.Status, usual):
		c.Status = usual
	case near:
		r.failf(n, "unknown status %q; did you mean %q?", c.Status, usual)
	case isBoolean:
		r.failf(n, "unknown status %q; write True or False", c.Status)
	}
	if c.Type == "" || c.Status == "" || strings.ContainsAny(c.Type, " !,") || strings.ContainsAny(c.Status, " =,") {
		r.want(n, "one condition, such as Ready or Ready=False")
	}
}

// listedKeys are those of a condition that is an item of a list and not a step.
func (c *Condition) listedKeys(verb string) []key {
	return append(c.keys(verb), mayBeEmptyKey(&c.MayBeEmpty), someText.key("name", &c.Name, "What reports call the condition."))
}

// listedCondition is an item of `always`, `never` or `order`.
var listedCondition = func() form[Condition] {
	described := &schema{}
	for _, verb := range conditionVerbs {
		described.AnyOf = append(described.AnyOf, verbSchema(new(Condition).listedKeys(verb)))
	}
	return form[Condition]{noun: "condition", schema: described, read: func(r *reader, n *yamlfile.Node) Condition {
		c := Condition{Position: n.Position}
		if verb := r.verbOf(n, "a condition", conditionVerbs); verb != "" {
			r.fill(n, verb+" in "+r.key, c.listedKeys(verb))
		}
		return c
	}}
}()
