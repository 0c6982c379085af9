package expr

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/go-cmp/cmp"
)

func allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// nearlySpent leaves a hundredth of one evaluation, so that to reach the limit is quick.
func nearlySpent() *Budget { return &Budget{spent: BudgetLimit*operation - oneLimit/100} }

func mustCompile(t *testing.T, text string) *Program {
	t.Helper()
	program, err := Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func mustEnvironment(t *testing.T) *cel.Env {
	t.Helper()
	env, err := environment()
	if err != nil {
		t.Fatal(err)
	}
	return env
}

func TestEveryFunctionHasAPrice(t *testing.T) {
	want := slices.Concat(slices.Collect(maps.Keys(mustEnvironment(t).Functions())), []string{markRange, markKey, markOptional, markField})
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(maps.Keys(prices))); diff != "" {
		t.Errorf("read what each new function does, and give it a row in prices (-offered +priced):\n%s", diff)
	}
}

// A macro becomes loops and calls, which have prices, but it may copy its arguments.
func TestNoMacroCopiesItsArguments(t *testing.T) {
	env := mustEnvironment(t)
	for _, macro := range env.Macros() {
		seen := false
		for _, target := range []string{"target", "math", "cel"} {
			for variables := range 3 {
				args := []string{"v", "w"}[:variables]
				for i := variables; i < max(macro.ArgCount(), 1); i++ {
					args = append(args, fmt.Sprintf("once.arg%d", i))
				}
				text := macro.Function() + "(" + strings.Join(args, ", ") + ")"
				if macro.IsReceiverStyle() {
					text = target + "." + text
				}
				parsed, issues := env.Parse(text)
				if issues.Err() != nil || len(parsed.NativeRep().SourceInfo().MacroCalls()) == 0 {
					continue
				}
				seen = true
				uses := map[string]int{}
				for _, node := range nodes(parsed.NativeRep().Expr()) {
					if name := node.AsIdent() + node.AsSelect().FieldName(); name == "target" || strings.HasPrefix(name, "arg") {
						if uses[name]++; uses[name] > 1 {
							t.Errorf("%s copies %s", text, name)
						}
					}
				}
			}
		}
		if !seen {
			t.Errorf("found no way to call %s", macro.MacroKey())
		}
	}
}

// callText writes a call as a user would, or gives "" for a function that only macros call.
func callText(name string, overload *decls.OverloadDecl, args []string) string {
	symbol, isOperator := operators.FindReverse(name)
	switch {
	case name == operators.Index:
		return args[0] + "[" + args[1] + "]"
	case name == operators.OptIndex:
		return args[0] + "[?" + args[1] + "]"
	case isOperator && symbol != "" && len(args) == 2:
		return args[0] + " " + symbol + " " + args[1]
	case isOperator || name == "in" || strings.ContainsAny(name, "@_"):
		return ""
	case overload.IsMemberFunction():
		return args[0] + "." + name + "(" + strings.Join(args[1:], ", ") + ")"
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// Each argument is far larger than the call may allocate, or takes for ever to go through.
func TestNoFunctionDoesMoreThanItHasPaidFor(t *testing.T) {
	text := strings.Repeat("1", 8<<20)
	listOf := func(n int, element ref.Val) ref.Val {
		return types.NewRefValList(types.DefaultTypeAdapter, slices.Repeat([]ref.Val{element}, n))
	}
	doubled, fields := ref.Val(types.IntOne), map[string]any{}
	for range 60 {
		doubled = listOf(2, doubled)
	}
	for i := range 300_000 {
		fields[fmt.Sprint(i)] = true
	}
	names := map[string]any{
		"text": text, "some": text[:20_000], "one": "1", "data": []byte(text), "doubled": doubled, "fields": fields,
		"numbers": listOf(1<<19, types.IntOne), "texts": listOf(1000, types.String(text)), "maybes": listOf(1<<19, types.OptionalOf(doubled)),
		"large": int64(1 << 19), "zero": int64(0), "maybe": types.OptionalOf(doubled),
	}
	choices := func(t *types.Type) []string {
		switch t.Kind() {
		case types.StringKind:
			return []string{"text", "some", "one"}
		case types.BytesKind:
			return []string{"data"}
		case types.IntKind:
			return []string{"large", "zero"}
		case types.ListKind:
			return []string{"doubled", "numbers", "texts", "maybes"}
		case types.MapKind:
			return []string{"fields"}
		case types.DynKind, types.TypeParamKind:
			return []string{"text", "doubled", "fields", "maybe"}
		case types.OpaqueKind:
			return []string{"maybe"}
		case types.TimestampKind:
			return []string{"timestamp(zero)"}
		}
		return []string{"zero"}
	}
	calls := map[string]bool{}
	for name, function := range mustEnvironment(t).Functions() {
		for _, overload := range function.OverloadDecls() {
			lists := [][]string{nil}
			for _, argument := range overload.ArgTypes() {
				var longer [][]string
				for _, list := range lists {
					for _, choice := range choices(argument) {
						longer = append(longer, append(slices.Clone(list), choice))
					}
				}
				lists = longer
			}
			for _, args := range lists {
				calls[callText(name, overload, args)] = true
			}
		}
	}
	delete(calls, "")
	if len(calls) < 300 {
		t.Fatalf("there are only %d calls", len(calls))
	}
	for _, call := range append(slices.Sorted(maps.Keys(calls)),
		"[?doubled]", "{?1: doubled}", "{doubled: 1}", "fields.exists(k, true)", "google.protobuf.ListValue{values: doubled}",
		"numbers.sortBy(n, n)", "math.least(numbers)", "[1, 2].transformMapEntry(i, v, fields)", "[1, 2].transformMapEntry(i, v, {doubled: v})",
	) {
		program := mustCompile(t, "["+call+"].size()")
		if bytes := allocated(func() { _, _ = program.Eval(Scope{Names: names, Budget: nearlySpent()}) }); bytes > 4<<20 {
			t.Errorf("%s allocates %d MiB", call, bytes>>20)
		}
	}
}

func TestWhatMultipliesIsRefusedBeforeItIsMade(t *testing.T) {
	doubled := "[1]" + strings.Repeat(".map(a, [a, a])", 50)
	text := "'x'" + strings.Repeat(".replace('x', 'xxxxxxxxxx')", 5)
	for _, expression := range []string{
		"cel.bind(s, " + text + ", s.replace('x', s))",
		"cel.bind(s, " + text + ", s.replace('', s))",
		"cel.bind(s, " + text + ", s.split('').join(s))",
		"cel.bind(s, " + text + ", lists.range(9999).map(i, s).join())",
		"cel.bind(s, " + text + ", (s + s).indexOf(s + 'y'))",
		"cel.bind(s, " + text + ", s.matches(s + 'y'))",
		"cel.bind(s, " + text + ", lists.range(9999).map(i, s + 'y').sort())",
		text + ".findAll('x*y|x')",
		text + ".matches('(x?){1000}y')",
		"'x'.matches(" + text + ".substring(97000).replace('x', 'x{1000}'))",
		"'x'.matches('" + strings.Repeat("x{1000}", 3000) + "')",
		"'x'.matches(r'(?i)" + strings.Repeat(`[B-\x{1e942}]`, 3000) + "')",
		"lists.range(900000).distinct()",
		"sets.contains(lists.range(300000), lists.range(300000))",
		"cel.bind(l, lists.range(9999), l.map(i, l).flatten())",
		doubled + ".flatten(99)",
		doubled + ".map(a, {a: 1})",
		doubled + " == " + doubled,
		"'%s'.format([" + doubled + "])",
		"json.encode(" + doubled + ")",
		"dyn(" + doubled + ").join()",
		"cel.bind(a, [], json.encode(a + [dyn(a)]))",
		"cel.bind(a, [], a + [dyn(a)] == a)",
		"quantity('1e2000000000').add(1)",
		"isQuantity('1e-2000000000')",
		"quantity('1e99999999999999999999') == quantity('1')",
		"quantity(" + text + ".replace('x', '9'))",
		"true || x" + strings.Repeat(" || x == 1", 9000),
	} {
		var err error
		bytes := allocated(func() {
			var program *Program
			if program, err = Compile(expression); err == nil {
				_, err = program.Eval(Scope{})
			}
		})
		if _, again := errors.AsType[*EvalError](err); !errors.Is(err, ErrTooCostly) || again || bytes > 400<<20 {
			t.Errorf("%s: after %d MiB, got %.300v", shorten(expression), bytes>>20, err)
		}
	}
}

func TestWhatDoublesInTheCompilerOrTheInterpreterStaysSmall(t *testing.T) {
	for expression, want := range map[string]string{
		"[1].filter(a, false)" + strings.Repeat(".map(a, {a: a})", 60) + ".size() + 1":                "1",
		"[1]" + strings.Repeat(".map(a, [[[[[[[[[[a]]]]]]]]]])", 60) + ".size()":                      "1",
		"optional.of(1)" + strings.Repeat(".optMap(a, a + 1).optFlatMap(a, optional.of(a))", 40):      "41",
		strings.Repeat("[1].all(a, ", 60) + "missing" + strings.Repeat(")", 60):                       "no such attribute(s): missing",
		"[[0]]" + strings.Repeat(".map(a, a + [1] + [1] + [1])", 60) + ".map(a, [a.sum(), a.size()])": "[[180,181]]",
		"cel.bind(a, [], a + [dyn(a)])": "the value is nested deeper than the limit of 1000 levels",
	} {
		var got string
		bytes := allocated(func() {
			value, err := mustCompile(t, expression).Eval(Scope{})
			if got = Text(value); err != nil {
				got = err.Error()
			}
		})
		if got != want || bytes > 400<<20 {
			t.Errorf("%s: after %d MiB, got %.300s", shorten(expression), bytes>>20, got)
		}
	}
}

type manyPods []map[string]any

func (p manyPods) Object(string) (map[string]any, error)            { return p[0], nil }
func (p manyPods) Objects(string, string) ([]map[string]any, error) { return p, nil }

func TestSensibleExpressionsOverThousandsOfObjectsHold(t *testing.T) {
	var pods manyPods
	for i := range 3000 {
		labels := map[string]any{}
		for j := range 30 {
			labels[fmt.Sprint("example.com/label-", j)] = "some value"
		}
		pods = append(pods, map[string]any{"name": fmt.Sprintf("database-%04d", i), "index": int64(i), "labels": labels, "memory": "512Mi", "metadata": map[string]any{"uid": fmt.Sprint(i)}})
	}
	scope := Scope{World: pods, Names: map[string]any{"old": []map[string]any(pods), "pattern": `^[a-z]{1,63}-\d+$`}}
	for _, text := range []string{
		"objects('pod') == old",
		"old.map(p, p.name).distinct().size() == 3000 && old.map(p, p.index).distinct().size() == 3000",
		"sets.equivalent(objects('pod').map(p, p.name), old.map(p, p.name))",
		"cel.bind(names, old.map(p, p.name), objects('pod').all(p, p.name in names))",
		"old.slice(0, 300).all(p, p in old)",
		"cel.bind(some, old.slice(0, 500), some.all(p, some.all(q, p == q || p.index != q.index)))",
		"old.slice(0, 600).all(p, objects('pod').exists(q, q.name == p.name && q.labels.all(k, k.contains('/') && p.labels[k] == q.labels[k])))",
		"old.all(p, objects('pod').size() == 3000 && (old + old).size() == 6000)",
		"old.sortBy(p, -p.index).map(p, p.name).sort().join(',').split(',').isSorted()",
		"old.all(p, p.name.matches(pattern) && p.labels.all(k, v, k.startsWith('example') && v.lowerAscii() != ''))",
		"old.map(p, p.name).join(' ').findAll('[0-9]+').size() == 3000",
		"old.map(p, quantity(p.memory).add(quantity('1Gi')).asInteger()).sum() > 0",
		"json.encode(old).contains('database-2999')",
		"old.map(p, p.labels.map(k, k)).flatten().size() == 90000",
		"lists.range(300000).all(i, i >= 0)",
	} {
		if holds, err := mustCompile(t, text).Holds(scope); !holds {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestMeteringChangesNoResult(t *testing.T) {
	values := []string{
		"1", "1.0", "2u", "'a'", "'ab1 é2'", "''", "b'a'", "null", "[]", "[1, 2.0, 1u, 'a', 'a', null]", "['a', 'b']", "[[1], [1.0], [2]]", "lists.range(20).map(i, i % 2 == 0 ? dyn(i) : dyn(string(i)))",
		"{'a': [1]}", "{'a': [1.0]}", "{1: 2}", "optional.of([1])", "optional.none()", "quantity('1Ki')", "[quantity('1024')]", "duration('1s')",
	}
	env, err := mustEnvironment(t).Extend(cel.Variable("x", cel.DynType), cel.Variable("y", cel.DynType))
	if err != nil {
		t.Fatal(err)
	}
	plain := func(text string) cel.Program {
		checked, issues := env.Compile(text)
		if issues.Err() != nil {
			t.Fatal(issues)
		}
		program, err := env.Program(checked)
		if err != nil {
			t.Fatal(err)
		}
		return program
	}
	var operands []ref.Val
	for _, text := range values {
		value, _, err := plain(text).Eval(cel.NoVars())
		if err != nil {
			t.Fatal(err)
		}
		operands = append(operands, value)
	}
	// So many nodes make the checker take every part for dyn.
	untyped := "[" + strings.Repeat("0, ", maxTypedNodes) + "].size() == 0 ? dyn(0) : "
	for _, text := range []string{
		"x == y", "x != y", "x in y", "x + y", "x + y + x == x + (y + x)", "x < y", "x[y]", "x[?y]", "[?x]", "{?'k': x}", "x.indexOf(y)", "x.lastIndexOf(y)", "x.distinct()",
		"sets.contains(x, y)", "sets.intersects(x, y)", "sets.equivalent(x, y)", "x.matches(y)", "x.find(y)", "x.findAll(y)", `x.findAll(r'\d|\b', 3)`,
		"x.replace(y, 'z')", "x.split(y)", "x.join(y)", "x.flatten()", "x.reverse()", "size(x)", "string(x)", "x.exists(e, e == y)", "x.filter(e, [e, e, e] != [y, y, y])",
		"(x == y ? {'a': [x, y]} : {'b': [y, x]}).?a", "x.optMap(v, [v, y])", "type(x) == int",
	} {
		library := plain(text)
		for _, program := range []*Program{mustCompile(t, text), mustCompile(t, untyped+"dyn("+text+")")} {
			for i, x := range operands {
				for j, y := range operands {
					names := map[string]any{"x": x, "y": y}
					want, _, wantErr := library.Eval(names)
					got, _, err := program.program.Eval(newEvaluation(Scope{Names: names}))
					if (err == nil) != (wantErr == nil) || err == nil && shown(got) != shown(want) {
						t.Fatalf("%s of %s and %s: want %v (%v), got %v (%v)", text, values[i], values[j], want, wantErr, got, err)
					}
				}
			}
		}
	}
}

func shown(value ref.Val) string {
	converted, err := (&conversion{meter: &meter{limit: oneLimit}}).value(value, 0)
	return fmt.Sprintf("%s %#v %v", value.Type().TypeName(), converted, err)
}

func TestABudgetEndsManyDifferentExpressions(t *testing.T) {
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&text, "${{ %d }}", i)
	}
	if _, err := Expand(text.String(), Scope{Budget: nearlySpent()}); !errors.Is(err, ErrTooCostly) {
		t.Errorf("got %v", err)
	}
}

func TestAPatternMatchesAsTheLibrarysDoes(t *testing.T) {
	const text = "aab é\nb ab"
	for _, source := range []string{``, `a*`, `\b`, `(?m)^.`, `(?i)A|É`, `\Qab`, `$`, `(?P<n>b)?`} {
		got, err := mustCompile(t, "text.findAll(source)").Eval(Scope{Names: map[string]any{"text": text, "source": source}})
		if want := regexp.MustCompile(source).FindAllString(text, -1); err != nil || Text(got) != Text(want) {
			t.Errorf("%s: want %q, got %q, %v", source, want, got, err)
		}
	}
}
