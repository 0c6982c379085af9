package scenario

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/secret"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Encode writes s, as it now is, as a file that stands alone in dir: nothing is
// extended, the vars are those of this run, and paths lead from dir to the same
// files. Parts that were made with Fixed cannot be written. The values of its Secrets are withheld.
func (s *Scenario) Encode(dir string) ([]byte, error) {
	text, _, err := s.EncodeWithout(s.Secrets(), dir)
	return text, err
}

// EncodeWithout is Encode for the given secrets. It also returns the values that
// the file cannot be loaded without, as Options.Set takes them.
func (s *Scenario) EncodeWithout(secrets secret.Set, dir string) (text []byte, set map[string]string, err error) {
	e := &encoder{reader: newLoader(Options{}).reader(s.Vars, true), dir: yamlfile.Physical(dir)}
	file := &yamlfile.Node{Kind: yamlfile.Map}
	put := func(name string, n *yamlfile.Node) {
		if n.Text != "" || len(n.Items) > 0 || len(n.Fields) > 0 {
			file = file.With(name, n)
		}
	}
	put("apiVersion", literal(apiVersion))
	put("kind", literal(kindScenario))
	put("name", literal(s.Name))
	put("description", literal(s.Description))
	put("tags", listNode(s.Tags, literal))
	vars, err := yamlfile.From(s.Vars, source.Position{})
	if err != nil {
		return nil, nil, fmt.Errorf("encode the vars of %s: %w", s.Name, err)
	}
	put("vars", vars)
	if s.Timeout > 0 {
		put("timeout", literal(s.Timeout.String()))
	}
	if s.Isolated {
		put("isolation", literal("cluster"))
	}
	put("namespace", literal(s.Namespace))
	put("network", literal(s.Network))
	put("egress", listNode(s.Egress, func(to Egress) *yamlfile.Node { return literal(to.address()) }))
	put("volumes", s.Volumes.node())
	images := &yamlfile.Node{Kind: yamlfile.Map}
	for _, image := range s.Images {
		images.Fields = append(images.Fields, yamlfile.Field{Key: literal(image.Name), Value: e.image(image)})
	}
	put("images", images)
	if len(s.Masks) > 0 {
		put("explore", (&yamlfile.Node{Kind: yamlfile.Map}).With("masks", listNode(s.Masks, literal)))
	}
	put("install", listNode(s.Install, e.path))
	put("crds", listNode(s.CRDs, e.path))
	put("knownCRDs", listNode(s.KnownCRDs, literal))
	put("webhooks", listNode(s.Webhooks, e.path))
	put("before", listNode(s.Before, func(l Lazy[Manifests]) *yamlfile.Node { return e.rebase(written(e, l)) }))
	controllers := e.controllers(s.Controllers)
	put("controllers", controllers)
	put("versions", e.versions(s, controllers))
	put("startAt", literal(s.StartAt))
	put("pods", listNode(s.Pods, func(l Lazy[PodRule]) *yamlfile.Node { return e.record(written(e, l), new(PodRule).keys(), "command") }))
	condition := func(l Lazy[Condition]) *yamlfile.Node { return written(e, l) }
	put("always", listNode(s.Always, condition))
	put("never", listNode(s.Never, condition))
	put("steps", listNode(s.Steps, e.step))
	if len(e.errs) > 0 {
		return nil, nil, join(e.errs)
	}
	file, set = e.withhold(s, file, secrets)
	text, err = yamlfile.Format(file)
	return text, set, err
}

// encoder rewrites nodes for a file in dir.
type encoder struct {
	*reader
	dir string
}

func written[T any](e *encoder, l Lazy[T]) *yamlfile.Node {
	if l.node == nil {
		e.report(l.position.Errorf("a part that was built in Go cannot be written as YAML"))
		return &yamlfile.Node{Kind: yamlfile.Map}
	}
	return l.node
}

// literal is text that reads back the same, even if it holds a ${{.
func literal(text string) *yamlfile.Node {
	return yamlfile.Text(strings.ReplaceAll(text, "${{", "$${{"), source.Position{})
}

func listNode[T any](values []T, node func(T) *yamlfile.Node) *yamlfile.Node {
	list := &yamlfile.Node{Kind: yamlfile.List}
	for _, value := range values {
		list.Items = append(list.Items, node(value))
	}
	return list
}

func (e *encoder) controllers(all []NamedController) *yamlfile.Node {
	n := &yamlfile.Node{Kind: yamlfile.Map}
	for _, c := range all {
		n = n.With(c.Name, e.record(written(e, c.Spec), new(Controller).keys(), hostKeys...))
	}
	return n
}

func (e *encoder) image(image Image) *yamlfile.Node {
	n := &yamlfile.Node{Kind: yamlfile.Map}
	switch {
	case image.Archive != "":
		n = n.With("archive", literal(e.relative(image.Archive)))
	case image.Layout != "":
		n = n.With("layout", literal(e.relative(image.Layout)))
	case image.Root != "":
		n = n.With("root", literal(e.relative(image.Root)))
	case len(image.Host) > 0:
		n = n.With("host", listNode(image.Host, e.hostProgram))
	default:
		n = n.With("image", literal(image.Image))
	}
	if len(image.Entrypoint) > 0 {
		n = n.With("entrypoint", listNode(image.Entrypoint, literal))
	}
	return n
}

// hostProgram rebases only a program's directory, since a container calls it by
// its name even if that is a symbolic link. A path keeps a "/", which a bare name lacks.
func (e *encoder) hostProgram(program string) *yamlfile.Node {
	if filepath.IsAbs(program) {
		if dir := e.relative(filepath.Dir(program)); !filepath.IsAbs(dir) {
			return literal(dir + "/" + filepath.Base(program))
		}
	}
	return literal(program)
}

func (e *encoder) step(step Step) *yamlfile.Node {
	n := written(e, step.Action)
	if !isVerb(step.Verb) {
		return n
	}
	if step.Name == "" {
		n = n.Without("name")
	} else if e.stepName(n.Get("name")) != step.Name {
		n = n.With("name", literal(step.Name))
	}
	verb := verbNamed(step.Verb)
	return e.record(n, verb.keys(verb.zero()), "run", "client", "chainsaw", "kuttl")
}

// record rebases the paths in a map. If it names a program, under one of the
// given keys, its working directory is written out, since the default moves.
func (e *encoder) record(n *yamlfile.Node, keys []key, programs ...string) *yamlfile.Node {
	for _, name := range programs {
		if program := n.Get(name); !program.IsNull() && n.Get("dir").IsNull() {
			n = n.With("dir", yamlfile.Text(".", program.Position))
		}
	}
	for _, k := range keys {
		if value := n.Get(k.name); k.paths && !value.IsNull() && (k.name != "go" || !isImportPath(value)) {
			n = n.With(k.name, e.rebase(value))
		}
	}
	return n
}

// rebase rewrites a path, a chart or a list of them. Inline objects stay as they are.
func (e *encoder) rebase(n *yamlfile.Node) *yamlfile.Node {
	expanded, known := e.expand(n)
	switch {
	case !known && (strings.HasPrefix(n.Text, "${{") || filepath.IsAbs(n.Text)):
		return n
	case !known:
		return yamlfile.Text(literal(e.relative(locate(n.Position, "."))).Text+"/"+n.Text, n.Position)
	case expanded.Kind == yamlfile.List:
		return listNode(expanded.Items, e.rebase)
	case expanded.IsScalar() && filepath.IsAbs(expanded.Text):
		return literal(expanded.Text)
	case expanded.IsScalar():
		return literal(e.relative(locate(n.Position, expanded.Text)))
	case expanded.Get("chart") != nil && expanded.Get("kind") == nil && n.Computed:
		return e.record(escaped(expanded), chartKeys(new(manifest.Chart)))
	case expanded.Get("chart") != nil && expanded.Get("kind") == nil:
		return e.record(expanded, chartKeys(new(manifest.Chart)))
	case n.Computed:
		return escaped(n)
	}
	return n
}

// escaped keeps what an expression gave from being expanded a second time.
func escaped(n *yamlfile.Node) *yamlfile.Node {
	if expr.HasTemplate(n.Text) {
		return literal(n.Text)
	}
	out := *n
	out.Items, out.Fields = listNode(n.Items, escaped).Items, nil
	for _, f := range n.Fields {
		out.Fields = append(out.Fields, yamlfile.Field{Key: escaped(f.Key), Value: escaped(f.Value)})
	}
	return &out
}

func (e *encoder) relative(path string) string {
	target := yamlfile.Physical(path)
	relative, err := filepath.Rel(e.dir, target)
	// A path by way of the root would only break when the file is moved.
	if err != nil || strings.Count(relative, "..") == strings.Count(e.dir, "/") {
		return target
	}
	return relative
}
