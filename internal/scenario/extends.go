package scenario

import (
	"os"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// The limits of `extends`: the longest chain, and the Setups of one scenario.
const (
	maxExtendsDepth = 32
	maxSetups       = 256
)

// appended are the lists to which an extending file adds, by their path.
var appended = []string{"steps", "before", "always", "never", "pods", "install", "crds", "knownCRDs", "webhooks", "egress", "tags", "explore.masks"}

// lineage collects a file and all that it extends, each once, bases first.
type lineage struct {
	*loader
	layers   []*yamlfile.Node
	included set
	// chain is the files being extended, from the scenario down.
	chain  []link
	broken bool
}

type link struct{ path, identity string }

// flatten merges file with the Setups that it extends. It is not whole if one
// could not be read.
func (l *loader) flatten(file *yamlfile.Node) (merged *yamlfile.Node, whole bool) {
	line := lineage{loader: l, included: set{}}
	line.add(file)
	merged = &yamlfile.Node{Position: file.Position, Kind: yamlfile.Map}
	for _, layer := range line.layers {
		// A var takes the place of a matrix key that a base has.
		if matrix, vars := merged.Get("matrix"), layer.Get("vars"); matrix != nil && vars != nil {
			for _, f := range vars.Fields {
				matrix = matrix.Without(f.Key.Text)
			}
			merged = merged.With("matrix", matrix)
		}
		merged = merge(merged.Without("name", "description"), layer, "")
	}
	return merged, !line.broken
}

func (l *lineage) add(file *yamlfile.Node) {
	l.chain = append(l.chain, link{file.Position.File, yamlfile.Physical(file.Position.File)})
	for _, n := range asList(file.Get("extends")) {
		if base := l.base(n); base != nil {
			l.add(base)
		}
	}
	l.chain = l.chain[:len(l.chain)-1]
	l.layers = append(l.layers, file)
}

// base reads the Setup that n names. It returns nil for one that is included already.
func (l *lineage) base(n *yamlfile.Node) *yamlfile.Node {
	r := &reader{key: "extends"}
	defer func() {
		l.errs = append(l.errs, r.errs...)
		l.broken = l.broken || len(r.errs) > 0
	}()
	if expr.HasTemplate(n.Text) {
		r.failf(n, "${{ }} cannot be used here: vars are known only once the Setups are read")
		return nil
	}
	path, ok := r.existing(n)
	l.needs(l.chain[0].path, Input{Path: path})
	if !ok {
		return nil
	}
	id := yamlfile.Physical(path)
	if start := slices.IndexFunc(l.chain, func(k link) bool { return k.identity == id }); start >= 0 {
		var cycle []string
		for _, k := range l.chain[start:] {
			cycle = append(cycle, k.path)
		}
		r.failf(n, "the files form a cycle: %s", strings.Join(append(cycle, l.chain[start].path), " -> "))
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case l.included[id]:
		return nil
	case err == nil && info.IsDir():
		r.failf(n, "%s is a directory; want a Setup file", path)
		return nil
	case len(l.chain) > maxExtendsDepth:
		r.failf(n, "the chain of Setups is longer than the limit of %d", maxExtendsDepth)
		return nil
	case len(l.included) >= maxSetups:
		r.failf(n, "there are more than the limit of %d Setups", maxSetups)
		return nil
	}
	l.included[id], l.extended[id] = true, true
	documents, err := yamlfile.Read(path)
	r.report(err)
	switch {
	case err != nil && len(documents) == 0:
	case len(documents) != 1:
		r.failf(n, "%s has %d YAML documents; a Setup has one", path, len(documents))
	case documents[0].GetText("kind") == kindScenario:
		r.failf(n, "%s is a Scenario; only a file with `kind: Setup` can be extended", path)
	case r.checkHeader(documents[0]):
		return documents[0]
	}
	return nil
}

func asList(n *yamlfile.Node) []*yamlfile.Node {
	switch {
	case n.IsNull():
		return nil
	case n.Kind == yamlfile.List:
		return n.Items
	}
	return []*yamlfile.Node{n}
}

// merge lays over on base, which are at the given path of a file.
func merge(base, over *yamlfile.Node, path string) *yamlfile.Node {
	switch {
	case base.IsNull():
		return over
	case slices.Contains(appended, path):
		return &yamlfile.Node{Position: over.Position, Kind: yamlfile.List, Items: slices.Concat(asList(base), asList(over))}
	case over.IsNull() && !strings.Contains(path, "."):
		// A section whose entries are all commented out removes nothing.
		return base
	case base.Kind != yamlfile.Map || over.Kind != yamlfile.Map:
		return over
	case strings.HasPrefix(path, "images."), strings.HasPrefix(path, "versions."):
		// An image or a version comes from one place, so two entries for it do not mix.
		return over
	}
	if strings.HasPrefix(path, "controllers.") && strings.Count(path, ".") == 1 {
		// The extending file's way to launch a controller replaces the base's.
		if slices.ContainsFunc(launchKeys, func(name string) bool { return over.Get(name) != nil }) {
			base = base.Without(launchKeys...)
		}
		if !over.Get("image").IsNull() {
			base = base.Without("dir")
		}
	}
	out := &yamlfile.Node{Position: over.Position, Kind: yamlfile.Map, Fields: slices.Clone(base.Fields)}
	index := make(map[string]int, len(base.Fields))
	for i, f := range base.Fields {
		index[f.Key.Text] = i
	}
	var removed []string
	for _, f := range over.Fields {
		i, inherited := index[f.Key.Text]
		switch {
		case !inherited:
			out.Fields = append(out.Fields, f)
		case f.Value.IsNull() && path != "" && !strings.HasPrefix(path, "vars"):
			removed = append(removed, f.Key.Text)
		default:
			// Dots in a name must not count as steps of the path.
			inner := strings.TrimPrefix(path+"."+strings.ReplaceAll(f.Key.Text, ".", "_"), ".")
			out.Fields[i] = yamlfile.Field{Key: f.Key, Value: merge(base.Fields[i].Value, f.Value, inner)}
		}
	}
	return out.Without(removed...)
}
