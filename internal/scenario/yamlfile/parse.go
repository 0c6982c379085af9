package yamlfile

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/seatrial/seatrial/internal/scenario/source"
)

// Parse returns the documents in data, without the empty ones. The first line
// of data is line at.Line of at.File, or line 1 if that is zero. Each error is a
// *source.Error, and several are joined. After a mistake that leaves the rest
// readable, such as a duplicate key, the documents are returned as well.
func Parse(data []byte, at source.Position) ([]*Node, error) {
	if len(data) > MaxSize {
		return nil, at.Errorf("the file is larger than the limit of %d MiB", MaxSize>>20)
	}
	d := &document{file: at.File, lineOffset: max(at.Line-1, 0), anchored: map[*yaml.Node]*subtree{}}
	var text string
	text, d.columnOffset = dedent(Decode(data))
	if err := d.checkCharacters(text); err != nil {
		return nil, err
	}
	// The library builds a whole document before its values can be counted.
	if strings.Count(text, ",")+strings.Count(text, "\n")+strings.Count(text, "[")+strings.Count(text, "- ") > MaxValues {
		return nil, at.Errorf("the file holds more than the limit of %d values", MaxValues)
	}
	if json.Valid([]byte(text)) {
		text = jsonAsYAML(text)
	}
	if strings.Contains(text, "%YAML") {
		// The library reads the scalars of 1.2, and yet refuses a file that says so.
		text = version12.ReplaceAllString(text, "%YAML 1.1")
	}
	roots, err := decodeAll(text)
	if err != nil && strings.Contains(text, "\t") {
		// YAML allows tabs in blank lines and before comments; the library does not.
		text = trailingBlank.ReplaceAllString(text, "$1")
		roots, err = decodeAll(text)
	}
	d.lines = strings.Split(text, "\n")
	if err != nil {
		return nil, d.explain(err)
	}
	var nodes []*Node
	for _, root := range roots {
		n := d.convert(root, 1)
		if d.overLimit != nil {
			return nil, d.overLimit
		}
		if n.Kind != Null {
			nodes = append(nodes, n)
		}
	}
	return nodes, errors.Join(d.errs...)
}

func decodeAll(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, doc.Content...)
	}
}

// document converts the library's nodes of one file.
type document struct {
	file                     string
	lines                    []string
	lineOffset, columnOffset int
	// runes is the line numbered searched, if that has a "!".
	searched int
	runes    []rune

	// anchored holds nil for an anchor that is still being converted.
	anchored               map[*yaml.Node]*subtree
	values, bytes, deepest int
	merged                 int
	overLimit              error
	errs                   []error
}

// subtree is what an alias stands for, and what each use of it weighs.
type subtree struct {
	node                  *Node
	values, bytes, height int
}

func (d *document) at(line, column int) source.Position {
	if column > 0 {
		column += d.columnOffset
	}
	return source.Position{File: d.file, Line: line + d.lineOffset, Column: column}
}

func (d *document) errorf(at source.Position, format string, args ...any) {
	d.errs = append(d.errs, at.Errorf(format, args...))
}

func (d *document) weigh(at source.Position, values, bytes, depth int) {
	d.values, d.bytes, d.deepest = d.values+values, d.bytes+bytes, max(d.deepest, depth)
	switch {
	case d.overLimit != nil:
	case depth > MaxDepth:
		d.overLimit = at.Errorf("values are nested deeper than the limit of %d levels", MaxDepth)
	case d.values > MaxValues:
		d.overLimit = at.Errorf("with its aliases expanded, the file holds more than the limit of %d values", MaxValues)
	case d.bytes > MaxExpanded:
		d.overLimit = at.Errorf("with its aliases expanded, the file is larger than the limit of %d MiB", MaxExpanded>>20)
	}
}

func (d *document) convert(y *yaml.Node, depth int) *Node {
	n := &Node{Position: d.at(y.Line, y.Column)}
	if y.Kind == yaml.AliasNode {
		target := d.anchored[y.Alias]
		if target == nil {
			d.errorf(n.Position, "the alias *%s is inside the value that it stands for", y.Value)
			return n
		}
		d.weigh(n.Position, target.values, target.bytes, depth+target.height)
		return target.node
	}
	if y.Anchor != "" {
		values, bytes, deepest := d.values, d.bytes, d.deepest
		d.deepest = depth
		defer func() {
			d.anchored[y] = &subtree{n, d.values - values, d.bytes - bytes, d.deepest - depth}
			d.deepest = max(d.deepest, deepest)
		}()
	}
	if d.weigh(n.Position, 1, len(y.Value), depth); d.overLimit != nil {
		return n
	}
	if d.strayTag(y) {
		d.errorf(n.Position, `YAML takes a leading "!" for a tag; put quotes around CEL or any other value that begins with it`)
		n.Kind, n.Text, n.Scalar = String, "true", "true"
		return n
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Items = append(n.Items, d.convert(item, depth+1))
		}
	case yaml.MappingNode:
		n.Kind, n.Fields = Map, d.fields(y, depth)
	default:
		d.scalar(y, n)
	}
	return n
}

// strayTag reports a tag that is not one of YAML's own. The library drops a lone
// "!", which would turn `! ready` into `ready`, so that is looked up in the text.
func (d *document) strayTag(y *yaml.Node) bool {
	if y.Style&yaml.TaggedStyle != 0 {
		switch y.ShortTag() {
		case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!binary", "!!timestamp", "!!merge":
			return false
		}
		return true
	}
	if y.Kind != yaml.ScalarNode || y.Value == "" || y.Line < 1 || y.Line > len(d.lines) {
		return false
	}
	// A line is searched once, or one-line files would take quadratic time.
	if d.searched != y.Line {
		d.searched, d.runes = y.Line, nil
		if line := d.lines[y.Line-1]; strings.Contains(line, "!") {
			d.runes = []rune(line)
		}
	}
	return y.Column >= 1 && y.Column <= len(d.runes) && d.runes[y.Column-1] == '!'
}

func (d *document) scalar(y *yaml.Node, n *Node) {
	n.Kind, n.Text, n.Scalar, n.Plain = String, y.Value, y.Value, y.Style == 0
	switch y.ShortTag() {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
	default:
		return
	}
	var value any
	if err := y.Decode(&value); err != nil {
		d.errorf(n.Position, "%s is not a %s", n.Describe(), y.ShortTag())
		return
	}
	switch v := value.(type) {
	case nil:
		n.Kind, n.Scalar = Null, nil
	case bool:
		n.Kind, n.Scalar = Bool, v
	case int:
		n.Kind, n.Scalar = Number, int64(v)
	case int64:
		n.Kind, n.Scalar = Number, v
	case uint64:
		n.Kind, n.Scalar = Number, float64(v)
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			d.errorf(n.Position, "%s is not a number that JSON can hold; put quotes around it if it is text", y.Value)
			return
		}
		n.Kind, n.Scalar = Number, v
	case string:
		n.Text, n.Scalar = v, v
		if !utf8.ValidString(v) {
			d.errorf(n.Position, "JSON cannot hold !!binary data that is not UTF-8")
		}
	}
}

// fields converts a map's entries, and after them those that its merge keys add.
func (d *document) fields(y *yaml.Node, depth int) []Field {
	fields := make([]Field, 0, len(y.Content)/2)
	seen := make(map[string]*Node, len(y.Content)/2)
	var merged []*Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, value := d.convert(y.Content[i], depth+1), d.convert(y.Content[i+1], depth+1)
		if d.overLimit != nil {
			return nil
		}
		first, duplicate := seen[key.Text]
		switch {
		case y.Content[i].ShortTag() == "!!merge" && value.Kind == List:
			merged = append(merged, value.Items...)
		case y.Content[i].ShortTag() == "!!merge":
			merged = append(merged, value)
		case key.Kind == Map:
			d.errorf(key.Position, "a map cannot be a key; a template is written ${{ }}, and needs quotes inside { } or [ ]")
		case key.Kind == List:
			d.errorf(key.Position, "a list cannot be a key")
		case key.Plain && strings.ContainsAny(key.Text, invisible):
			d.errorf(key.Position, "the key %+q holds %s", key.Text, invisibleAdvice)
		case duplicate:
			d.errorf(key.Position, "duplicate key %q; it is first set on line %d", key.Text, first.Position.Line)
		default:
			seen[key.Text] = key
			fields = append(fields, Field{key, value})
		}
	}
	for _, m := range merged {
		if m.Kind != Map {
			d.errorf(d.at(y.Line, y.Column), `the merge key "<<" takes a map or a list of maps, not %s`, m.Describe())
		}
		// Merge keys inside one another copy the same entries at each level.
		if d.merged += len(m.Fields); d.merged > MaxValues && d.overLimit == nil {
			d.overLimit = d.at(y.Line, y.Column).Errorf("with its merge keys expanded, the file holds more than the limit of %d values", MaxValues)
		}
		for _, f := range m.Fields {
			if seen[f.Key.Text] == nil {
				seen[f.Key.Text] = f.Key
				fields = append(fields, f)
			}
		}
	}
	return fields
}
