package expr_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/scenario/expr"
)

type onePod struct{}

func (onePod) Object(ref string) (map[string]any, error) {
	if ref != "pod/a" {
		return nil, nil
	}
	return map[string]any{"ready": true}, nil
}

func (onePod) Objects(kind, selector string) ([]map[string]any, error) {
	if kind != "pod" {
		return nil, errors.New("unknown kind")
	}
	return []map[string]any{{"selector": selector}}, nil
}

var scope = expr.Scope{
	Names: map[string]any{"ns": "run-1", "vars": map[string]any{"size": int64(3), "raw": "${{ ns }}"}},
	Port:  func(string) (int, error) { return 8080, nil },
	World: onePod{},
}

func TestExpandGivesTheValue(t *testing.T) {
	for text, want := range map[string]any{
		"":                                         "",
		"${{ vars.size }}":                         int64(3),
		"${{vars.size}}${{ns}}":                    "3run-1",
		":${{ port('a') }}":                        ":8080",
		"$${{ ns }} ${HOME} $(A)":                  "${{ ns }} ${HOME} $(A)",
		"${{ vars.raw }}":                          "${{ ns }}",
		"${{ {'a': {'b': [1, '}}']}} }}":           map[string]any{"a": map[string]any{"b": []any{int64(1), "}}"}}},
		"${{ object('pod/a').ready }}":             true,
		"${{ object('pod/b') == null }}":           true,
		"${{ objects('pod', 'a=b')[0].selector }}": "a=b",
		"${{ objects('pod').size() < 1.5 }}":       true,
		"x${{ {'a<b': ['c&d>']} }}":                `x{"a<b":["c&d>"]}`,
		"${{ json.encode('<&>') }}":                `"<&>"`,
		"${{ duration('90s') }}":                   "1m30s",
		"${{ quantity('1024Mi') }}":                "1Gi",
	} {
		got, err := expr.Expand(text, scope)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
}

func TestNamesAndRefsAreThoseThatTheUserMustSupply(t *testing.T) {
	program, err := expr.Compile("objects('pod').all(p, p.name != old.name && type(p) == map) && sets.contains(p, [object('sts/db')])")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([][]string{{"old", "p"}, {"pod", "sts/db"}}, [][]string{program.Names(), program.Refs()}); diff != "" {
		t.Error(diff)
	}
}

func TestBadExpressionsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"${{ ns":          "never closed",
		"${{ }}":          "empty",
		"${{ 1 + }}":      "Syntax error",
		"${{ 1 +\n  * }}": "(at character 3 of its line 2)",
		"${{ sise(1) }}":  "undeclared reference to 'sise'",
	} {
		if _, err := expr.Template(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestOnlyAMissingValueIsWorthTryingAgain(t *testing.T) {
	for text, again := range map[string]bool{
		"vars.missing":                      true,
		"object('pod/b').ready":             true,
		"objects('pud').size() > 0 || true": false,
		"vars.size":                         false,
		"lists.range(3000).all(a, lists.range(3000).all(b, a + b >= 0))": false,
	} {
		program, err := expr.Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		_, err = program.Holds(scope)
		if missing := new(expr.EvalError); err == nil || errors.As(err, &missing) != again {
			t.Errorf("%s: got %#v", text, err)
		}
	}
}

func TestAWrongTypeIsNamedUnlessItIsNull(t *testing.T) {
	scope := scope.With("value", 2.0)
	for text, want := range map[string]string{
		"value + 1 > 2":                     `in "value + 1 > 2", + does not take double and int; CEL's arithmetic does not mix them, so write 1 as 1.0`,
		"true && [1].all(n, n * value > 2)": "* does not take int and double",
		"ns > 1":                            "> does not take string and int; int(), double()",
		"vars.size.startsWith('a')":         "startsWith() does not take int and string",
		"object(vars.size) == null":         "object() does not take int",
		"size(object('pod/b')) > 0":         "",
	} {
		program, err := expr.Compile(text)
		if err != nil {
			t.Fatal(err)
		}
		_, err = program.Holds(scope)
		if _, again := errors.AsType[*expr.EvalError](err); err == nil || again != (want == "") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %#v, want %q", text, err, want)
		}
	}
}
