package scenario_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/metrics"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/expr"
	"github.com/seatrial/seatrial/internal/scenario/source"
)

// FuzzParse requires that any text gives errors with a place, or else scenarios
// that can be resolved without a panic and written as a file that loads.
func FuzzParse(f *testing.F) {
	archives, _ := filepath.Glob("testdata/errors/*.txtar")
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files[:len(archive.Files)-1] {
			f.Add(string(file.Data))
		}
	}
	every, err := os.ReadFile("testdata/every/every.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for step := range strings.SplitSeq(string(every), "\n  - ") {
		f.Add("vars: {size: 3}\ncontrollers: {operator: {command: [a], replicas: 2}}\nsteps:\n  - " + step)
	}
	for _, text := range []string{
		"vars: {a: &a [1, 2], b: &b [*a, *a], c: [*b, *b]}\nmatrix: {x: [1, 2], y: *a}\ndescription: x${{ vars.c }}${{ vars.x }}",
		"vars: {a: &a {b: 1}, c: {<<: [*a, {<<: {d: 2}}]}}\n---\nname: ${{ lists.range(9).map(i, string(i)).join('ab').replace('a', 'aa') }}",
		"steps: [{run: a, stdout: '(?i)(\\pL{9}){9}'}, {patch: pod, merge: {spec: {resources: {limits: {cpu: 1e20}}}}}]",
	} {
		f.Add(text)
	}
	dir := f.TempDir()
	at := source.Position{File: filepath.Join(dir, "a.yaml")}
	f.Fuzz(func(t *testing.T, text string) {
		// A path must not lead the fuzzer to the rest of this machine.
		if strings.Contains(text, "..") || leadingSlash.MatchString(text) {
			t.Skip()
		}
		defer capped(t)()
		scenarios, err := scenario.Parse([]byte(text), at, scenario.Options{})
		if _, placed := errors.AsType[*source.Error](err); err != nil && !placed {
			t.Fatalf("%v is a %[1]T", err)
		}
		for _, s := range scenarios {
			for _, step := range s.Steps {
				if action, err := step.Action.Resolve(scopeOf(s)); err == nil && action.String() == "" {
					t.Errorf("%s has no summary", step.Verb)
				}
			}
			encoded, err := s.Encode(dir)
			if err == nil {
				_, err = scenario.Parse(encoded, at, scenario.Options{})
			}
			if err != nil {
				t.Fatalf("%v, in\n%s", err, encoded)
			}
		}
	})
}

var leadingSlash = regexp.MustCompile(`(^|\W)/|\\[xuU]|!!binary`)

// FuzzCEL requires that any expression gives a value or an error within the caps.
// Its middle is repeated, since what multiplies takes many links to show.
func FuzzCEL(f *testing.F) {
	for _, seed := range [][3]string{
		{"[1]", ".map(a, [a, a])", ".flatten(9).size()"},
		{"[[1]]", ".map(a, a + a)", "[0].distinct().sort().reverse().slice(0, 1).sum()"},
		{"[1]", ".map(a, {a: a})", " == self"},
		{"'ab'", ".replace('a', 'aa')", ".split('').join('-').lastIndexOf('a-b', 3)"},
		{"[self]", ".map(a, {'k': a, 'l': a})", ".all(a, json.encode(a).size() > '%s %.9f'.format([a, 1e9]).size())"},
		{"optional.of(1)", ".optMap(a, [a, ?self.?b])", ".optFlatMap(a, a.first()).orValue(2)"},
		{"quantity('1e9')", ".add(quantity('5Mi')).sub(1)", ".isLessThan(quantity('1e-9')) || isQuantity('1.5e3')"},
		{"self.name", ".findAll('(?i)[a-z]{1,3}|\\\\d*').join('a')", ".matches(self.name + '+$')"},
		{"objects('pod')", ".filter(p, p in objects('pod', 'a=b') && has(p.spec))", ".sortBy(p, p.name).exists_one(p, p == object('pod/a'))"},
		{"lists.range(9)", ".transformMap(k, v, [k, v]).transformList(k, v, v)", ".transformMapEntry(i, v, {string(i): v})"},
		{"cel.bind(a, [], ", "a + [a] + ", "a)"},
		{"sets.equivalent(self.list, [1, 2.0, 'a']", " + self.list", ") ? math.greatest(self.list) : math.bitShiftLeft(1, 9)"},
		{"[b'a']", ".map(a, bytes(base64.encode(a + a)))", ".map(a, strings.quote(string(a)).upperAscii().substring(1).trim().charAt(0))"},
		{"(timestamp('2020-01-01T00:00:00Z')", " + duration('1h')", ").getHours('+01:00') % int(self.list[0])"},
		{"google.protobuf.ListValue{values: [1]", ".map(a, [a, a])", "}[0]"},
	} {
		f.Add(seed[0], seed[1], uint8(3), seed[2])
	}
	f.Add("[1].filter(a, false)", ".map(a, {a: a})", uint8(60), ".size()")
	f.Add("self.?a", ".optMap(a, a)", uint8(60), "")
	scope := expr.Scope{World: twoPods{}}.With("self", pod("a"))
	f.Fuzz(func(t *testing.T, start, link string, links uint8, end string) {
		defer capped(t)()
		program, err := expr.Compile(start + strings.Repeat(link, int(links)) + end)
		if err != nil {
			return
		}
		value, err := program.Eval(scope)
		if err == nil {
			expr.Text(value)
		} else if !errors.Is(err, expr.ErrTooCostly) && strings.Contains(err.Error(), "runtime error") && !strings.Contains(err.Error(), "unhashable") {
			// cel-go turns a panic into an error. It has one of its own, for bytes as a key.
			t.Error(err)
		}
		program.Operands()
	})
}

func pod(name string) map[string]any {
	return map[string]any{"name": name, "list": []any{int64(1), 2.5}, "spec": map[string]any{"ready": true, "none": nil}}
}

type twoPods struct{}

func (twoPods) Object(string) (map[string]any, error) { return pod("a"), nil }
func (twoPods) Objects(string, string) ([]map[string]any, error) {
	return []map[string]any{pod("a"), pod("b")}, nil
}

// capped watches one input until the function that it returns is called. Work
// cannot be stopped from outside, so past a cap it ends the process, and the fuzzer
// keeps the input. The time is the processor's, so a busy machine does not matter.
func capped(t *testing.T) (stop func()) {
	const (
		maxTime = 8 * time.Second
		maxHeap = 768 << 20
	)
	usage := func() (time.Duration, int64) {
		var self syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &self) // It fails only on bad arguments.
		memory := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
		metrics.Read(memory)
		return time.Duration(self.Utime.Nano() + self.Stime.Nano()), int64(memory[0].Value.Uint64() + memory[1].Value.Uint64())
	}
	timeBefore, heapBefore := usage()
	done, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		ticker := time.NewTicker(20 * time.Millisecond)
		defer ticker.Stop()
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-ticker.C:
			}
			if spent, heap := usage(); spent-timeBefore > maxTime || heap-heapBefore > maxHeap {
				panic(fmt.Sprintf("%s has taken %s and %d MiB", t.Name(), spent-timeBefore, (heap-heapBefore)>>20))
			}
		}
	}()
	return func() {
		close(done)
		<-ended
	}
}
