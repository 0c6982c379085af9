package scenario

import (
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Actions gives, for each verb of the language, its action without options.
func Actions() map[string]Action {
	actions := map[string]Action{}
	for _, v := range verbs {
		actions[v.name] = v.zero()
	}
	return actions
}

func isVerb(word string) bool { return slices.Contains(verbNames(nil), word) }

// verbNames lists the verbs that keep accepts; all, if it is nil.
func verbNames(keep func(verbRow) bool) []string {
	var names []string
	for _, v := range verbs {
		if keep == nil || keep(v) {
			names = append(names, v.name)
		}
	}
	return names
}

func verbNamed(name string) verbRow {
	return verbs[slices.IndexFunc(verbs, func(v verbRow) bool { return v.name == name })]
}

// verbsWith lists the verbs that have an option.
func verbsWith(option string) []string {
	return verbNames(func(v verbRow) bool { return slices.Contains(keyNames(v.keys(v.zero())[1:]), option) })
}

// keys gives a step's table: the verb itself, its options, and the name.
func (v verbRow) keys(a action) []key {
	keys := a.keys(v.name)
	if f, isFault := a.(fault); isFault {
		keys = append(keys, mayNotFireKey(&f.injection().MayNotFire))
	}
	return append(keys, someText.key("name", new(string), "What reports and `heal` call the step."))
}

// verbOf returns the one key of n that is among the allowed verbs, or "".
func (r *reader) verbOf(n *yamlfile.Node, what string, allowed []string) string {
	if n.Kind != yamlfile.Map {
		r.want(n, what+", such as `"+allowed[0]+": pod/db-0`")
		return ""
	}
	var found *yamlfile.Node
	for _, f := range n.Fields {
		if !slices.Contains(allowed, f.Key.Text) {
			continue
		}
		if found != nil {
			r.report(f.Key.Position.Errorf("%s has one verb, and this has both %q and %q; begin another with \"- \"", what, found.Text, f.Key.Text))
			return ""
		}
		found = f.Key
	}
	if found != nil {
		return found.Text
	}
	for _, f := range n.Fields {
		if isVerb(f.Key.Text) {
			r.failf(f.Key, "%q is not %s; want %s", f.Key.Text, what, phrase.List(allowed, "or"))
			return ""
		}
		if len(verbsWith(f.Key.Text)) == 0 {
			r.unknownKey(f.Key, what, allowed)
			return ""
		}
	}
	r.report(n.Position.Errorf("%s needs a verb: %s", what, phrase.List(allowed, "or")))
	return ""
}

// stepOf is a step with one of the verbs that keep accepts.
func stepOf(what, definition string, keep func(verbRow) bool) form[Step] {
	return form[Step]{noun: "step", schema: &schema{Ref: definitions + definition}, verbatim: true, read: func(r *reader, n *yamlfile.Node) Step {
		step := Step{Position: n.Position, Verb: r.verbOf(n, what, verbNames(keep))}
		if step.Verb != "" {
			step.Action = lazy(r, n, form[Action]{verbatim: true, read: verbNamed(step.Verb).read})
		}
		step.Name = r.stepName(n.Get("name"))
		r.declare(n, step)
		return step
	}}
}

// stepName is needed at load, so it can use vars and nothing else.
func (r *reader) stepName(n *yamlfile.Node) string {
	if !n.IsScalar() {
		return ""
	}
	quiet := *r
	quiet.errs = nil
	expanded, known := quiet.expand(n)
	if !known && len(quiet.errs) == 0 && r.closed() {
		r.report(n.Position.Errorf("name: a step's name is needed before the run, so ${{ }} can use only vars in it"))
	}
	return expanded.Text
}

func (v verbRow) read(r *reader, n *yamlfile.Node) Action {
	a := v.zero()
	if wait, ok := a.(*Wait); ok {
		wait.Position = n.Position
	}
	if r.fill(n, v.name, v.keys(a)) {
		if whole, ok := a.(validator); ok {
			outer := r.key
			r.key = v.name
			whole.validate(r, n)
			r.key = outer
		}
	}
	return a
}

func isFaultRow(v verbRow) bool { return v.zero().Traits().IsFault() }

func stepList() form[[]Step] { return listOf("list of steps", stepOf("a step", "step", nil)) }

// Amend returns a step of s with the given keys set to the given texts, which are
// typed as YAML scalars and never expanded. An empty text removes its key.
func (s *Scenario) Amend(step Step, keys map[string]string) (Step, error) {
	n := step.Action.node
	if n == nil {
		return Step{}, step.Position.Errorf("a step that was built in Go cannot be amended")
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if keys[name] == "" {
			n = n.Without(name)
			continue
		}
		value := literal(keys[name])
		if typed, err := yamlfile.Parse([]byte(keys[name]), step.Position); err == nil && len(typed) == 1 &&
			typed[0].IsScalar() && typed[0].Kind != yamlfile.String && typed[0].Text == keys[name] {
			value = typed[0]
		}
		value.Position = step.Position
		n = n.With(name, value)
	}
	r := newLoader(Options{}).reader(s.Vars, true)
	r.scope.World = notYet{}
	amended := stepOf("a step", "step", nil).of(r, n)
	return amended, join(r.errs)
}
