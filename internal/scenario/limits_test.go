package scenario_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
)

const loadVariable = "SEATRIAL_TEST_LOAD"

// TestMain lets a test load a file in a process of its own.
func TestMain(m *testing.M) {
	if path := os.Getenv(loadVariable); path != "" {
		_, err := scenario.Load([]string{path}, scenario.Options{})
		fmt.Println(err)
		return
	}
	m.Run()
}

// lines gives one line for each number below n; in format, the next number is the second argument.
func lines(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"%.0[3]s\n", i, i+1, "")
	}
	return text.String()
}

func TestPastALimitAFileIsRefusedWithinACapOnMemoryAndTime(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); runtime.GOOS != "linux" || slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the caps need Linux, and leave no room for the race detector")
	}
	const (
		setup = "apiVersion: seatrial.dev/v1\nkind: Setup\n"
		steps = "steps: [{sleep: 1s}]\n"
	)
	list := func(n int) string { return "[" + strings.Repeat("1,", n) + "]" }
	scenarioOf := func(text string) map[string]string { return map[string]string{"a.yaml": header + text} }
	chain, fan := scenarioOf("extends: 0.yaml\n"+steps), scenarioOf(steps+"extends:\n"+lines(300, "  - %[1]d.yaml"))
	for i := range 300 {
		chain[fmt.Sprint(i, ".yaml")], fan[fmt.Sprint(i, ".yaml")] = fmt.Sprintf("%sextends: %d.yaml\n", setup, i+1), setup
	}
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"size":   {scenarioOf("#" + strings.Repeat("x", 9<<20)), "a.yaml: the file is larger than the limit of 8 MiB"},
		"values": {scenarioOf("vars: {a: " + list(3_000_000) + "}"), "a.yaml: the file holds more than the limit of 1000000 values"},
		"nesting": {
			scenarioOf("vars: " + strings.Repeat("[", 300) + strings.Repeat("]", 300)),
			"a.yaml:3:206: values are nested deeper than the limit of 200 levels",
		},
		"nesting without end": {scenarioOf("vars: " + strings.Repeat("{", 4<<20)), "a.yaml:3: values are nested deeper than the limit of 200 levels"},
		"nesting by aliases": {
			scenarioOf("vars:\n  a0: &a0 1\n" + lines(300, "  a%[2]d: &a%[2]d [*a%[1]d]")),
			"a.yaml:202:16: values are nested deeper than the limit of 200 levels",
		},
		"aliases": {
			scenarioOf("vars:\n  a0: &a0 1\n" + lines(60, "  a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]")),
			"a.yaml:22:20: with its aliases expanded, the file holds more than the limit of 1000000 values",
		},
		"aliases of a long text": {
			scenarioOf("description: &a " + strings.Repeat("x", 1<<20) + "\ntags:\n" + lines(10_000, "  - *a")),
			"a.yaml:35:5: with its aliases expanded, the file is larger than the limit of 32 MiB",
		},
		"a cycle of Setups": {
			map[string]string{"a.yaml": header + steps + "extends: b.yaml", "b.yaml": setup + "extends: c.yaml", "c.yaml": setup + "extends: b.yaml"},
			"c.yaml:3:10: extends: the files form a cycle: b.yaml -> c.yaml -> b.yaml",
		},
		"a chain of Setups": {chain, "31.yaml:3:10: extends: the chain of Setups is longer than the limit of 32"},
		"many Setups":       {fan, "a.yaml:261:5: extends: there are more than the limit of 256 Setups"},
		"matrix": {
			scenarioOf(steps + "matrix:\n" + lines(60, "  a%[1]d: [1, 2]")),
			"a.yaml:14:3: matrix: there are more than the limit of 1000 combinations",
		},
		"a matrix of a long scenario": {
			scenarioOf("steps:\n" + lines(10_000, "  - sleep: 1s") + "matrix:\n  a:\n" + lines(900, "    - %[1]d")),
			"a.yaml:10005:3: matrix: with 900 runs, so long a scenario holds more than the limit of 2000000 values",
		},
		"vars": {scenarioOf(steps + "vars:\n" + lines(1001, "  a%[1]d: 1")), "a.yaml:5:3: vars: there are more than the limit of 1000 names"},
		"a manifest many times": {
			map[string]string{
				"a.yaml": header + "steps:\n" + lines(10_000, "  - apply: b.yaml"),
				"b.yaml": "{apiVersion: v1, kind: A, metadata: {name: a}, spec: " + list(100_000) + "}",
			},
			"a.yaml:23:12: with its matrix, manifests and ${{ }} expanded, the scenario holds more than the limit of 2000000 values",
		},
		"a var many times": {
			scenarioOf("vars: {a: " + strings.Repeat("x", 1<<20) + "}\nsteps:\n" + lines(10_000, "  - run: echo ${{ vars.a }}")),
			"a.yaml:127:10: with its matrix, manifests and ${{ }} expanded, the scenario holds more than the limit of 2000000 values",
		},
		"a var many times in one text": {
			scenarioOf("vars: {a: " + strings.Repeat("x", 1<<20) + "}\n" + steps + "description: x" + strings.Repeat("${{ vars.a }}", 10_000)),
			"a.yaml:5:14: description: with ${{ }} expanded, the text is larger than the limit of 32 MiB",
		},
		"the cost of CEL": {
			scenarioOf(steps + "description: ${{ lists.range(9999).all(a, lists.range(9999).all(b, a + b >= 0)) }}"),
			"is too costly: one evaluation may take 2000000 operations",
		},
		"the length of CEL":  {scenarioOf("steps:\n  - check: " + strings.Repeat("1+", 1<<20) + "1"), "limit 100000"},
		"the nesting of CEL": {scenarioOf("steps:\n  - check: " + strings.Repeat("(", 40_000) + "1"), "limit exceeded: 250"},
		"a range in CEL":     {scenarioOf(steps + "description: ${{ lists.range(2000000000).size() }}"), "exceeds maximum"},
		"a text that CEL doubles": {
			scenarioOf(steps + "description: ${{ ['x']" + strings.Repeat(".map(a, a + a)", 40) + " }}"),
			"is too costly: one evaluation may take 2000000 operations",
		},
		"a text that CEL multiplies": {
			scenarioOf(steps + "description: ${{ 'x'" + strings.Repeat(".replace('x', 'xxxxxxxxxx')", 12) + " }}"),
			"is too costly: one evaluation may take 2000000 operations",
		},
		"a list that CEL doubles": {
			scenarioOf(steps + "description: ${{ [[1]]" + strings.Repeat(".map(a, a + a)", 40) + " }}"),
			"limit of 1000000 elements",
		},
		"a value that CEL doubles": {
			scenarioOf(steps + "description: ${{ [1]" + strings.Repeat(".map(a, [a, a])", 40) + " }}"),
			"the value is larger than the limit of 1000000 elements",
		},
		"a quantity in CEL": {
			scenarioOf(steps + "description: ${{ quantity('1e2000000000').add(1) }}"), `the quantity "1e2000000000" is too costly`,
		},
		"a quantity in a manifest": {
			scenarioOf("steps:\n  - {patch: pvc/a, merge: {spec: {resources: {requests: {storage: 1e-2000000000}}}}}"),
			`a.yaml:4:67: the quantity "1e-2000000000" is too costly`,
		},
		"a regular expression": {
			scenarioOf("steps:\n  - {run: a, stdout: '" + strings.Repeat("a{1000}", 3000) + "'}"),
			"is too costly: compiling a regular expression may take 2000000 operations",
		},
		"CEL that aliases repeat": {
			scenarioOf(steps + "description: &a ${{ lists.range(900000).size() }}\ntags:\n" + lines(10_000, "  - *a")),
			"together, expressions may take 10000000 operations",
		},
		"CEL that scripts repeat": {
			scenarioOf("steps:\n" + lines(10_000, "  - run: echo %[1]d ${{ lists.range(900000).size() }}")),
			"together, expressions may take 10000000 operations",
		},
		"CEL that a matrix repeats": {
			scenarioOf(steps + "description: ${{ lists.range(900000).size() }}\nmatrix:\n  a:\n" + lines(900, "    - %[1]d")),
			"together, expressions may take 10000000 operations",
		},
		"CEL that documents repeat": {
			scenarioOf(strings.Repeat(steps+"description: ${{ lists.range(900000).size() }}\n---\n"+header, 1000) + steps),
			"together, expressions may take 10000000 operations",
		},
		"regular expressions that add up": {
			scenarioOf("steps:\n" + lines(10_000, "  - {run: a, stdout: '"+strings.Repeat("a{1000}", 50)+"%[1]d'}")),
			"together, expressions may take 10000000 operations",
		},
		"a matrix in each document": {
			scenarioOf(strings.Repeat(steps+"vars: {a: "+list(10_000)+"}\nmatrix: {b: [1, 2, 3, 4, 5, 6, 7, 8, 9], c: [1, 2, 3, 4, 5, 6, 7, 8, 9]}\n---\n"+header, 10) + steps),
			"a.yaml:13:1: with their matrices and Setups, the file's scenarios hold more than the limit of 2000000 values",
		},
		"merge keys inside one another": {
			scenarioOf("vars: " + strings.Repeat("{<<: ", 190) + "{" + lines(20_000, " a%[1]d: 1,") + strings.Repeat(" }", 191)),
			"with its merge keys expanded, the file holds more than the limit of 1000000 values",
		},
		"unknown keys": {scenarioOf(lines(300_000, "key%[1]d: 1")), "and more errors; only the first 200 are listed"},
		"wrong steps":  {scenarioOf("steps:\n" + lines(200_000, "  - key%[1]d: 1")), "and more errors; only the first 200 are listed"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for name, text := range c.files {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if got := loadUnderCap(t, dir); !strings.Contains(got, c.want) {
				t.Errorf("want %s\ngot  %.500s", c.want, got)
			}
		})
	}
}

// loadUnderCap allows 1 GiB and 20 s. The time is the processor's, so a busy machine does not matter.
func loadUnderCap(t *testing.T, dir string) string {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	load := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -t 20 && ulimit -d 1048576 && exec "$0"`, self)
	load.Dir, load.Env = dir, append(os.Environ(), loadVariable+"=a.yaml")
	out, err := load.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %.500s", err, out)
	}
	return string(out)
}
