package scenario

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/scenario/suite"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Operation is what the verbs `chainsaw` and `kuttl` have in common.
type Operation struct {
	// Dir is the test's folder, as an absolute path.
	Dir    string
	Within time.Duration

	outline suite.Outline
	preview suite.Preview
}

// Chainsaw is `chainsaw`.
type Chainsaw struct {
	Operation
	Op *suite.Chainsaw
	// Step and Index count the test's steps, and the operations of one, from 1. Step is 0 for what opens the test.
	Step, Index int
	// Block is "try", "finally" or "cleanup".
	Block string
}

// KUTTL is `kuttl`.
type KUTTL struct {
	Operation
	Op *suite.KUTTL
	// Bin comes first on the PATH of its commands, if it is set.
	Bin string
}

// suiteCommand is a command line of an operation's, and the folder that it runs in.
type suiteCommand struct {
	words []string
	dir   string
}

// operationOf is an operation in its tool's own syntax, in which ${{ }} means nothing.
func operationOf[T any](read func(*yamlfile.Node) (*T, error)) form[*T] {
	return form[*T]{noun: "map", schema: &schema{Type: []string{"object"}}, verbatim: true, read: func(r *reader, n *yamlfile.Node) *T {
		if n.Kind != yamlfile.Map {
			r.want(n, "an operation, such as {apply: ...}")
			return nil
		}
		op, err := read(n)
		r.report(err)
		return op
	}}
}

func (a *Operation) keys() []key {
	return []key{
		directory.key("dir", &a.Dir, "The test's folder. The default is that of this file."),
		deadline.key("within", &a.Within, "Replaces the operation's timeout."),
	}
}

func (a *Chainsaw) keys(verb string) []key {
	return slices.Concat([]key{
		operationOf(suite.ReadChainsaw).key(verb, &a.Op, "One operation of a [Chainsaw test](suites.md), as Chainsaw writes it. The findings of such tests consist of these."),
		positive.key("step", &a.Step, "The number of its step. The operations of a step share their bindings and their cleanup."),
		positive.key("operation", &a.Index, "Its number within the step."),
		oneOf("try", "finally", "cleanup").key("in", &a.Block, "The part of the step that has it.").or("try"),
	}, a.Operation.keys())
}

func (a *KUTTL) keys(verb string) []key {
	return append([]key{
		operationOf(suite.ReadKUTTL).key(verb, &a.Op, "One part of a step of a [KUTTL test](suites.md): `delete`, `command`, `apply`, `assert` or `cleanup`. The findings of such tests consist of these."),
		directory.key("bin", &a.Bin, "A folder that comes first on the `PATH` of its commands."),
	}, a.Operation.keys()...)
}

func (a *Chainsaw) validate(r *reader, n *yamlfile.Node) {
	a.complete(r, n.Get("chainsaw"), a.Op.Outline, a.Op.Preview)
}

func (a *KUTTL) validate(r *reader, n *yamlfile.Node) {
	a.complete(r, n.Get("kuttl"), a.Op.Outline, a.Op.Preview)
}

// complete reads the operation's files, at load only: a run reads them when it gets there.
func (a *Operation) complete(r *reader, n *yamlfile.Node, outline suite.Outline, preview func(dir string) (suite.Preview, error)) {
	a.Dir, a.outline = r.workingDirectory(a.Dir, n), outline
	if r.outline == nil {
		return
	}
	var err error
	a.preview, err = preview(a.Dir)
	if mayBeWritten := r.outline.ranCommands || r.outline.open; !mayBeWritten || !errors.Is(err, suite.ErrNoFile) {
		r.report(err)
	}
	for _, document := range a.preview.Documents {
		r.outline.manifests = append(r.outline.manifests, document.Node)
		r.need(Input{Path: document.Node.Position.File})
	}
	for _, words := range outline.Commands {
		r.outline.commands = append(r.outline.commands, suiteCommand{words, a.Dir})
		r.need(Input{Command: words, Dir: a.Dir})
	}
}

func (a *Operation) operation() *Operation { return a }

// Limit is how long it may take; zero for one that takes no time.
func (a *Operation) Limit() time.Duration { return cmp.Or(a.Within, a.outline.Timeout) }

func (a *Operation) String() string { return brief(a.outline.Summary) }

// Traits implements Action.
func (a *Operation) Traits() Traits {
	traits := Traits{Effect: Observes, Timing: Immediate, NeedsOwnPlane: a.preview.ReachesOut}
	documents := a.preview.Documents
	switch like := a.outline.Like; like {
	case suite.LikeApply, suite.LikeDelete:
		traits.Effect = Writes
		if like == suite.LikeDelete && !a.outline.Unawaited {
			traits.Timing = Waits
		}
		for _, document := range documents {
			traits.Kinds = append(traits.Kinds, document.GroupVersionKind().GroupKind().String())
		}
	case suite.LikeExpect, suite.LikeAbsent:
		traits.Timing, traits.MayBeMissed = Waits, a.outline.Repeatable
		traits.CleanRunOnly = like == suite.LikeExpect && a.outline.Repeatable && len(documents) > 0 &&
			!slices.ContainsFunc(documents, func(d suite.Document) bool { return d.GetKind() != "Event" })
	case suite.LikeRun:
		traits.Effect, traits.Timing = Drives, Waits
	case suite.LikeMark:
		traits.Effect = Labels
	}
	return traits
}

// Operation is nil unless the step's verb is `chainsaw` or `kuttl`.
func (s Step) Operation() *Operation {
	if action, ok := s.Action.Preview().(interface{ operation() *Operation }); ok {
		return action.operation()
	}
	return nil
}

// Like is the step's verb or, for another tool's operation, the verb that does the same.
func (s Step) Like() string {
	if operation := s.Operation(); operation != nil {
		return operation.outline.Like
	}
	return s.Verb
}
