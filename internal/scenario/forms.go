package scenario

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// anyText takes a number or a boolean too, as it was spelled.
var anyText = form[string]{
	noun: "text", schema: scalarSchema, unexpanded: func(text string) string { return text },
	read: func(r *reader, n *yamlfile.Node) string {
		if !n.IsScalar() {
			advice := ""
			if n.Kind == yamlfile.Map && !n.Computed {
				advice = `; a value that holds ": " or begins with "{" needs quotes`
			}
			r.failf(n, "want text, got %s%s", n.Describe(), advice)
			return ""
		}
		return n.Text
	},
}

// textThat makes a form of text that is not blank and that check, if any, accepts.
func textThat(noun string, check func(r *reader, n *yamlfile.Node, text string)) form[string] {
	f := anyText
	f.noun = noun
	f.read = func(r *reader, n *yamlfile.Node) string {
		text := anyText.read(r, n)
		switch {
		case !n.IsScalar():
		case strings.TrimSpace(text) == "":
			r.failf(n, "the text is empty")
		case check != nil:
			check(r, n, text)
		}
		return text
	}
	return f
}

var (
	someText = textThat("text", nil)
	markName = textThat("mark", (*reader).checkMark)
)

func oneOf(words ...string) form[string] {
	f := textThat("`"+strings.Join(words, "`, `")+"`", func(r *reader, n *yamlfile.Node, text string) {
		if slices.Contains(words, text) {
			return
		}
		if name, near := phrase.Nearest(text, words); near {
			r.failf(n, "unknown value %q; did you mean %q?", text, name)
			return
		}
		r.want(n, phrase.List(words, "or"))
	})
	f.schema = &schema{Enum: words}
	return f
}

var boolean = form[bool]{
	noun: "boolean", schema: &schema{Type: []string{"boolean", "string"}, Pattern: `^(true|True|TRUE|false|False|FALSE|[yYnN]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$`},
	read: func(r *reader, n *yamlfile.Node) bool {
		value, ok := yamlfile.OldBool(n.Text)
		if !ok {
			r.want(n, "true or false")
		}
		return value
	},
}

const unbounded = math.MaxInt32

func integer(least, most int) form[int] {
	wanted := fmt.Sprintf("a whole number from %d to %d", least, most)
	described := &schema{Type: []string{"integer", "string"}, Pattern: `^\s*[+-]?[0-9.][0-9A-Fa-fXxPp_.+-]*\s*$`, Minimum: &least, Maximum: &most}
	if most == unbounded {
		wanted, described.Maximum = fmt.Sprintf("a whole number, %d or more", least), nil
	}
	return form[int]{noun: "integer", schema: described, read: func(r *reader, n *yamlfile.Node) int {
		// The text is read as decimal, so that 010 is ten and not eight.
		value, err := strconv.ParseFloat(strings.TrimSpace(n.Text), 64)
		if err != nil || value != math.Trunc(value) || value < float64(least) || value > float64(most) {
			r.want(n, wanted)
			return least
		}
		return int(value)
	}}
}

var (
	natural    = integer(0, unbounded)
	positive   = integer(1, unbounded)
	exitCode   = integer(0, 255)
	portNumber = integer(1, 65535)
)

var durationSchema = &schema{AnyOf: []*schema{
	{Type: []string{"string"}, Pattern: `^\s*(\+?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)|-0[0.a-z]*)\s*$`},
	{Const: 0},
}}

func durationFrom(least time.Duration) form[time.Duration] {
	return form[time.Duration]{noun: "duration", schema: durationSchema, read: func(r *reader, n *yamlfile.Node) time.Duration {
		value, err := time.ParseDuration(strings.TrimSpace(n.Text))
		_, notNumber := strconv.ParseFloat(n.Text, 64)
		switch {
		case err != nil && notNumber == nil:
			r.failf(n, "%s has no unit; write a duration such as %[1]ss or %[1]sms", n.Text)
		case err != nil:
			r.want(n, "a duration such as 500ms, 30s or 2m")
		case value < 0:
			r.failf(n, "a duration cannot be negative, as %s is", n.Text)
		case value < least:
			r.want(n, "a duration above zero")
		}
		return value
	}}
}

var (
	duration = durationFrom(0)
	// period is a duration whose zero would be taken for none.
	period = durationFrom(1)
	// deadline keeps `within: 0s`, a single look, apart from the default.
	deadline = convert(duration, func(d time.Duration) time.Duration { return max(d, time.Millisecond) })
)

var pattern = form[*regexp.Regexp]{
	noun: "regular expression", schema: scalarSchema,
	read: func(r *reader, n *yamlfile.Node) *regexp.Regexp {
		compiled, err := r.scope.Budget.Regexp(anyText.read(r, n))
		if err != nil {
			r.failf(n, "%w", err)
		} else if n.IsScalar() && n.Text == "" {
			r.failf(n, "an empty regular expression matches any text; write ^$ for none, or .* for any")
		}
		return compiled
	},
}

// rejection takes true for any refusal, and false for none.
var rejection = form[*regexp.Regexp]{
	noun: "regular expression, or `true`", schema: scalarSchema,
	read: func(r *reader, n *yamlfile.Node) *regexp.Regexp {
		switch n.Scalar {
		case true:
			return regexp.MustCompile(".*")
		case false:
			return nil
		}
		return pattern.read(r, n)
	},
}

// cel is an expression that has the given names in scope besides the scenario's.
func cel(names ...string) form[*expr.Program] {
	return form[*expr.Program]{noun: "CEL", schema: scalarSchema, verbatim: true, read: func(r *reader, n *yamlfile.Node) *expr.Program {
		if !n.IsScalar() {
			advice := ""
			if !n.IsNull() {
				advice = `; CEL that holds ": " or begins with "[" or "{" needs quotes`
			}
			r.failf(n, "want a CEL expression, got %s%s", n.Describe(), advice)
			return nil
		}
		program, err := r.scope.Budget.Compile(n.Text)
		switch {
		case err != nil && expr.HasTemplate(n.Text) && !errors.Is(err, expr.ErrTooCostly):
			r.failf(n, "this is CEL already, so ${{ }} is not expanded in it; write vars.NAME, ns and bound names as they are")
		case err != nil:
			r.failf(n, "%w", err)
		default:
			r.checkNames(n, program, func(name string) bool { return slices.Contains(names, name) || r.outline.bound[name] })
		}
		return program
	}}
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

	bindingName = form[string]{
		noun: "name", schema: &schema{Type: []string{"string"}, Pattern: identifier.String()}, verbatim: true,
		read: textThat("name", func(r *reader, n *yamlfile.Node, name string) {
			switch {
			case slices.Contains(builtinNames, name):
				r.failf(n, "%q would shadow a built-in name; choose another", name)
			case slices.Contains(celWords, name):
				r.failf(n, "%q is reserved in CEL; choose another name", name)
			case !identifier.MatchString(name):
				r.want(n, "a name that CEL can use: letters, digits and _")
			}
		}).read,
	}
)

// convert changes the Go type of what a form reads.
func convert[T, U any](f form[T], change func(T) U) form[U] {
	return form[U]{
		noun: f.noun, schema: f.schema, verbatim: f.verbatim, paths: f.paths,
		read: func(r *reader, n *yamlfile.Node) U { return change(f.read(r, n)) },
	}
}

func optional[T any](f form[T]) form[*T] {
	return convert(f, func(value T) *T { return &value })
}

// listOf also takes a single item in place of a list of one.
func listOf[T any](noun string, item form[T]) form[[]T] {
	one := item.schema
	if !item.verbatim {
		one = orTemplate(one)
	}
	return form[[]T]{
		noun: noun, paths: item.paths, verbatim: item.verbatim,
		schema: &schema{AnyOf: []*schema{{Type: []string{"array"}, Items: one}, one}},
		unexpanded: func(text string) []T {
			if item.unexpanded == nil {
				return nil
			}
			return []T{item.unexpanded(text)}
		},
		read: func(r *reader, n *yamlfile.Node) []T {
			if n.Kind != yamlfile.List {
				return []T{item.read(r, n)}
			}
			values := make([]T, len(n.Items))
			for i, child := range n.Items {
				values[i] = item.of(r, child)
			}
			return values
		},
	}
}

func atLeastOne[T any](f form[[]T]) form[[]T] {
	read := f.read
	f.read = func(r *reader, n *yamlfile.Node) []T {
		if n.Kind == yamlfile.List && len(n.Items) == 0 {
			r.failf(n, "the list is empty")
		}
		return read(r, n)
	}
	return f
}

var textMap = form[map[string]string]{
	noun: "map of text", schema: &schema{Type: []string{"object"}, AdditionalProperties: scalarSchema},
	read: func(r *reader, n *yamlfile.Node) map[string]string {
		if n.Kind != yamlfile.Map {
			r.want(n, "a map of NAME: value")
			return nil
		}
		values := make(map[string]string, len(n.Fields))
		for _, f := range n.Fields {
			values[r.expandKey(n, f.Key).Text] = anyText.of(r, f.Value)
		}
		return values
	},
}

// recordOf is a map that is read by the table that keys gives.
func recordOf[T any](what string, keys func(*T) []key) form[T] {
	return form[T]{noun: "map", schema: objectSchema(keys(new(T))), read: func(r *reader, n *yamlfile.Node) T {
		var value T
		r.fill(n, what, keys(&value))
		return value
	}}
}

// later keeps a value to be read again during the run.
func later[T any](f form[T]) form[Lazy[T]] {
	return form[Lazy[T]]{
		noun: f.noun, schema: orTemplate(f.schema), paths: f.paths, verbatim: true,
		read: func(r *reader, n *yamlfile.Node) Lazy[T] { return lazy(r, n, f) },
	}
}
