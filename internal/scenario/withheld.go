package scenario

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// withheld is a value that a finding leaves out, and for which it has a marker.
type withheld struct {
	name string
	// file and at say where the user wrote it, if anywhere. Otherwise about says what to give to --set.
	file, at, about string
	// typed is set if what --set gives is read as YAML, and not as text.
	typed bool
	value *yamlfile.Node
}

func (w *withheld) marker() string { return "[withheld:" + w.name + "]" }

func (w *withheld) keys() []key {
	return []key{
		someText.key("file", &w.file, ""),
		someText.key("at", &w.at, ""),
		someText.key("about", &w.about, ""),
		boolean.key("typed", &w.typed, ""),
	}
}

// restore puts the values that a file withholds in the place of their markers. It returns nil if one cannot be had.
func (l *loader) restore(file *yamlfile.Node) (*yamlfile.Node, []*withheld) {
	if file.Get("withheld") == nil {
		return file, nil
	}
	r := l.reader(map[string]any{}, true)
	var all []*withheld
	byMarker := map[string]*yamlfile.Node{}
	for _, f := range r.entries(file, "withheld") {
		w := &withheld{name: f.Key.Text}
		l.vars[w.name] = true
		if !r.fill(f.Value, "a withheld value", w.keys()) {
			continue
		}
		if w.file != "" {
			w.file = locate(f.Key.Position, w.file)
		}
		var err error
		if w.value, err = l.obtain(w); err != nil && l.options.AllowMissing {
			w.value = yamlfile.Text(w.marker(), f.Key.Position)
		} else if err != nil {
			r.report(f.Key.Position.Errorf("%w; supply it with --set %s=...", err, w.name))
		}
		all, byMarker[w.marker()] = append(all, w), w.value
	}
	if l.report(r.errs...); len(r.errs) > 0 {
		return nil, nil
	}
	return rewritten(file.Without("withheld"), nil, func(n *yamlfile.Node, _ []string, _ bool) *yamlfile.Node {
		if value := byMarker[n.Text]; value != nil {
			restored := *value
			restored.Position = n.Position
			return &restored
		}
		return n
	}), all
}

func (l *loader) obtain(w *withheld) (*yamlfile.Node, error) {
	if text, given := l.options.Set[w.name]; given {
		declared := &yamlfile.Node{Kind: yamlfile.String, Text: "0"}
		if w.typed {
			declared = nil
		}
		value := new(reader).override(w.name, text, declared)
		if text, isText := value.(string); isText {
			return &yamlfile.Node{Kind: yamlfile.String, Text: text, Scalar: text}, nil
		}
		return yamlfile.From(value, source.Position{})
	}
	switch {
	case w.file == "" && w.about == "":
		return nil, errors.New("this file leaves out a Secret's value")
	case w.file == "":
		return nil, fmt.Errorf("this file leaves out a Secret's value, which is %s", w.about)
	}
	documents, err := l.manifests.documents(w.file)
	var value *yamlfile.Node
	eachScalar(&yamlfile.Node{Items: documents}, "", func(n *yamlfile.Node, at string) {
		if at == w.at {
			value = n
		}
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("this file takes a Secret's value from %s in %w", w.at, err)
	case value == nil:
		return nil, fmt.Errorf("this file takes a Secret's value from %s in %s, which has none there", w.at, w.file)
	}
	return value, nil
}

var redactedValue = regexp.MustCompile(`^\[redacted(:\d+)?\]$`)

// refuseRedacted keeps a replay line that was pasted as it is from running with the wrong value.
func (l *loader) refuseRedacted() {
	for _, name := range slices.Sorted(maps.Keys(l.options.Set)) {
		if text := l.options.Set[name]; redactedValue.MatchString(text) {
			l.report(source.Position{}.Errorf("--set %s=%s: that stands for a Secret's value, which reports leave out; supply it with --set %[1]s=...", name, text))
		}
	}
}

// Withholds reports whether s comes from a file that leaves out the value of that name.
func (s *Scenario) Withholds(name string) bool {
	return slices.ContainsFunc(s.withheld, func(w *withheld) bool { return w.name == name })
}

var pointerStep = strings.NewReplacer("~", "~0", "/", "~1")

// eachScalar visits the values in n, each with its JSON pointer.
func eachScalar(n *yamlfile.Node, at string, visit func(n *yamlfile.Node, at string)) {
	if n.IsScalar() {
		visit(n, at)
	}
	for i, item := range n.Items {
		eachScalar(item, at+"/"+strconv.Itoa(i), visit)
	}
	for _, f := range n.Fields {
		eachScalar(f.Value, at+"/"+pointerStep.Replace(f.Key.Text), visit)
	}
}

// rewritten returns n with each scalar and key changed. The path is the keys that lead to it.
func rewritten(n *yamlfile.Node, path []string, change func(n *yamlfile.Node, path []string, isKey bool) *yamlfile.Node) *yamlfile.Node {
	if n.IsScalar() {
		return change(n, path, false)
	}
	out := *n
	out.Items, out.Fields = nil, nil
	for _, item := range n.Items {
		out.Items = append(out.Items, rewritten(item, path, change))
	}
	for _, f := range n.Fields {
		out.Fields = append(out.Fields, yamlfile.Field{Key: change(f.Key, path, true), Value: rewritten(f.Value, append(slices.Clip(path), f.Key.Text), change)})
	}
	return &out
}
