package expr

import (
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// pattern is a regular expression that has been paid for.
type pattern struct {
	*regexp.Regexp
	// perByte is the most that a search takes for a byte of text.
	perByte work
	// resumed finds the next match in a text that begins with the character before.
	resumed func() (*regexp.Regexp, error)
}

// Regexp is regexp.Compile at the budget's expense. A short pattern can stand for
// millions of instructions.
func (b *Budget) Regexp(source string) (*regexp.Regexp, error) {
	if b == nil {
		b = new(Budget)
	}
	if b.patterns[source] == nil {
		m := b.meter()
		p, err := compilePattern(source, &m)
		if err != nil {
			return nil, err
		}
		if b.patterns == nil {
			b.patterns = map[string]*pattern{}
		}
		b.patterns[source] = p
	}
	return b.patterns[source].Regexp, nil
}

// wideRange finds the ranges that may have many characters, each of which the
// parser visits if it is to ignore case.
var wideRange = regexp.MustCompile(`-(\\x\{|[^\x00-\x7f])`)

func compilePattern(source string, m *meter) (*pattern, error) {
	const (
		perSourceByte = 40
		perTable      = 5000
		perWideRange  = 300_000
		what          = "compiling a regular expression"
	)
	if !m.afford(perMap + work(len(source))*perSourceByte) {
		return nil, m.refusal(source, what)
	}
	cost := work(strings.Count(source, `\p`)+strings.Count(source, `\P`)) * perTable
	if ignoresCase.MatchString(source) {
		cost += work(len(wideRange.FindAllStringIndex(source, -1))) * perWideRange
	}
	if !m.afford(cost) {
		return nil, m.refusal(source, what)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	instructions, ranges := measure(tree)
	if !m.afford(instructions*perMap + ranges/4) {
		return nil, m.refusal(source, what)
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	return &pattern{Regexp: compiled, perByte: instructions / 8, resumed: sync.OnceValues(func() (*regexp.Regexp, error) {
		resumed, err := regexp.Compile(`(?s:.)(?:` + source + `)`)
		if err != nil {
			// A \Q that is never closed has taken the bracket for text.
			return regexp.Compile(`(?s:.)(?:` + source + `\E)`)
		}
		return resumed, nil
	})}, nil
}

var ignoresCase = regexp.MustCompile(`\(\?[msU]*i`)

// measure counts a pattern's instructions and ranges, with its repeats written out.
func measure(tree *syntax.Regexp) (instructions, ranges work) {
	instructions = 1
	if tree.Op == syntax.OpLiteral {
		return work(len(tree.Rune)), 0
	}
	ranges = work(len(tree.Rune))
	for _, part := range tree.Sub {
		i, r := measure(part)
		instructions, ranges = instructions+i, ranges+r
	}
	if tree.Op == syntax.OpRepeat {
		times := work(max(tree.Min, tree.Max, 1))
		return instructions * times, ranges * times
	}
	return instructions, ranges
}

// A search is a function of a text and a pattern. more holds any further arguments.
type search func(m *meter, p *pattern, text string, more []ref.Val) ref.Val

var searches = map[string]search{
	"matches": func(_ *meter, p *pattern, text string, _ []ref.Val) ref.Val { return types.Bool(p.MatchString(text)) },
	"find":    func(_ *meter, p *pattern, text string, _ []ref.Val) ref.Val { return types.String(p.FindString(text)) },
	"findAll": findAll,
}

// with gives the search's price. If constant is nil, the pattern is the call's second argument.
func (s search) with(constant *pattern) price {
	return func(e *evaluation, args []ref.Val) ref.Val {
		text, isText := args[0].(types.String)
		source, isSource := args[1].(types.String)
		if !isText || !isSource {
			return types.NoSuchOverloadErr()
		}
		p := constant
		if p == nil {
			var err error
			if p, err = e.pattern(string(source)); err != nil {
				return types.WrapErr(err)
			}
		}
		e.pay(2 + work(len(text)+1)*p.perByte)
		return s(&e.meter, p, string(text), args[2:])
	}
}

// pattern compiles a pattern once, however often a loop uses it.
func (e *evaluation) pattern(source string) (*pattern, error) {
	e.pay(work(len(source)) * perByteCompared)
	if known := e.patterns[source]; known != nil {
		return known, nil
	}
	p, err := compilePattern(source, &e.meter)
	if e.overdrawn() {
		cancel()
	}
	if e.patterns == nil {
		e.patterns = map[string]*pattern{}
	}
	e.patterns[source] = p
	return p, err
}

// findAll first goes through the searches with a reader that pays. Each may read
// to the end of the text, as in a*b|a, though few patterns do.
func findAll(m *meter, p *pattern, text string, more []ref.Val) ref.Val {
	most := types.IntNegOne
	if len(more) > 0 {
		var ok bool
		if most, ok = more[0].(types.Int); !ok {
			return types.NoSuchOverloadErr()
		}
	}
	resumed, err := p.resumed()
	if err != nil {
		return types.WrapErr(err)
	}
	match, at := p.FindStringIndex(text), 0
	for found := types.Int(1); match != nil && found != most && most != 0; found++ {
		m.pay(perList)
		end := at + match[1]
		_, before := utf8.DecodeLastRuneInString(text[:end])
		at = end - before
		match = resumed.FindReaderIndex(&payingReader{text: text[at:], meter: m, perByte: p.perByte + 0.5})
		if match != nil && at+match[1] == end {
			// The match is empty, so the next search begins a character further on.
			_, width := utf8.DecodeRuneInString(text[end:])
			if width == 0 {
				break
			}
			match[1] += width
		}
	}
	return types.NewStringList(types.DefaultTypeAdapter, p.FindAllString(text, int(most)))
}

type payingReader struct {
	text    string
	meter   *meter
	perByte work
}

func (r *payingReader) ReadRune() (rune, int, error) {
	if r.text == "" {
		return 0, 0, io.EOF
	}
	r.meter.pay(r.perByte)
	character, width := utf8.DecodeRuneInString(r.text)
	r.text = r.text[width:]
	return character, width, nil
}
