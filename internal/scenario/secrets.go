package scenario

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/scenario/secret"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// secrecy is what is known of the Secrets of one scenario.
type secrecy struct {
	*commonSecrets
	// own are the values that it writes itself. The common lock guards it.
	own set
	// written is its file, merged, and then the manifests that it names.
	written []*yamlfile.Node
	// opaque is set if its `run` steps may bring about a Secret whose value cannot be told from their text.
	opaque bool
}

// commonSecrets is shared by the scenarios that were loaded together, since one may show what another keeps secret.
type commonSecrets struct {
	mu sync.Mutex
	// values are those in atLoad, and learned those that runs have since shown to be Secrets'.
	values, learned []string
	atLoad, all     secret.Set
}

// findSecrets notes the values that s is going to put in Secrets.
func (l *loader) findSecrets(s *Scenario, file *yamlfile.Node, read *outline) {
	manifests := read.manifests
	f := finder{vars: s.Vars, manifests: l.manifests, budgets: &l.spending.finding}
	f.walk(file)
	for _, n := range manifests {
		f.object(n)
	}
	for _, command := range read.commands {
		f.command(listNode(command.words, literal), command.dir, f.evaluated)
	}
	values := f.found()
	for _, w := range s.withheld {
		if _, isVar := s.Vars[w.name]; isVar || w.file == "" {
			values = append(values, scalarsOf(w.value)...)
		}
	}
	s.secrecy = &secrecy{
		commonSecrets: l.secrets, own: set{}, written: append([]*yamlfile.Node{file}, manifests...),
		opaque: f.opaque || f.kubectl && len(s.Controllers) > 0,
	}
	for _, value := range values {
		if !s.secrecy.own[value] {
			s.secrecy.own[value], l.secrets.values = true, append(l.secrets.values, value)
		}
	}
}

// hideSecrets takes the values out of the names, once every file has been read, and returns them.
func (l *loader) hideSecrets() secret.Set {
	l.secrets.atLoad = secret.Set{}.With(l.secrets.values...)
	l.secrets.all, l.secrets.values = l.secrets.atLoad, nil
	for _, s := range l.scenarios {
		s.hideOwnName(s.Secrets())
	}
	return l.secrets.atLoad
}

// hideInErrors takes what join gave.
func hideInErrors(err error, secrets secret.Set) error {
	several, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return err
	}
	errs := slices.Clone(several.Unwrap())
	for i, one := range errs {
		if placed, ok := errors.AsType[*source.Error](one); ok && secrets.In(placed.Cause.Error()) {
			errs[i] = placed.Position.Errorf("%s", secrets.Hide(placed.Cause.Error()))
		}
	}
	return errors.Join(errs...)
}

// Secrets returns the values that no output about s may show: those that it and the
// scenarios loaded with it are written to put in Secrets, and the given ones, which
// a run of it has seen there. Of the given ones, it remembers for later runs those
// that s itself supplied. It is safe for concurrent use.
func (s *Scenario) Secrets(seen ...string) secret.Set {
	if s == nil || s.secrecy == nil {
		return secret.Set{}.With(seen...)
	}
	seen = slices.Concat(seen, varsWithin(s.Vars, seen))
	vars, c := leaves(s.Vars), s.secrecy
	c.mu.Lock()
	defer c.mu.Unlock()
	c.learn(slices.DeleteFunc(slices.Clone(seen), func(value string) bool {
		return !secret.Recognisable(value) || c.all.Token(value) != "" || !slices.Contains(vars, value) && !mentions(c.written[0], value)
	}))
	// That another scenario's user is "admin" says nothing of the word in this one.
	return c.all.With(seen...).Except(func(value string) bool {
		if !secret.IsWord(value) || slices.Contains(seen, value) || slices.Contains(vars, value) {
			return false
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		return !c.own[value]
	})
}

func (c *commonSecrets) learn(values []string) {
	if len(values) > 0 {
		c.learned = append(c.learned, values...)
		c.all = c.atLoad.With(c.learned...)
	}
}

// NoteSecrets adds to s the values that steps from elsewhere are going to put in Secrets.
func (s *Scenario) NoteSecrets(steps ...Step) {
	f := finder{vars: s.Vars, manifests: new(manifestCache), budgets: new(finderBudgets)}
	for _, step := range steps {
		if step.Action.node != nil {
			f.walk(step.Action.node)
		}
		if apply, ok := step.Action.preview.(*Apply); ok {
			for _, object := range apply.Objects {
				if object.GetKind() != "Secret" {
					continue
				}
				if n, err := yamlfile.From(object.Object, step.Position); err == nil {
					f.secret(n)
				}
			}
		}
	}
	values, c := f.found(), s.secrecy
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, value := range values {
		c.own[value] = true
	}
	c.learn(slices.DeleteFunc(values, func(value string) bool { return c.all.Token(value) != "" }))
}

func mentions(n *yamlfile.Node, value string) bool {
	return strings.Contains(n.Text, value) ||
		slices.ContainsFunc(n.Items, func(item *yamlfile.Node) bool { return mentions(item, value) }) ||
		slices.ContainsFunc(n.Fields, func(f yamlfile.Field) bool { return mentions(f.Value, value) })
}

func scalarsOf(n *yamlfile.Node) (texts []string) {
	eachScalar(n, "", func(scalar *yamlfile.Node, _ string) { texts = append(texts, scalar.Text) })
	return texts
}

// MayMakeUnforeseenSecrets reports whether a run of s may put some of its vars in a Secret
// that its text does not show, and whether it may do so with the text of a `run` step.
func (s *Scenario) MayMakeUnforeseenSecrets() (ofVars, ofCommands bool) {
	ofCommands = s.secrecy != nil && s.secrecy.opaque
	return ofCommands || len(s.Controllers) > 0 || len(s.Pods) > 0, ofCommands
}

// VarsAsSecrets returns every value of the vars.
func (s *Scenario) VarsAsSecrets() secret.Set { return secret.Set{}.With(leaves(s.Vars)...) }
