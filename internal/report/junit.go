package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check/verdict"
)

// junitOpening is how every junit.xml of ours begins.
const junitOpening = xml.Header + `<testsuites name="seatrial"`

type junitTotals struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`

	seconds float64
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitTotals
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Timestamp string      `xml:"timestamp,attr,omitempty"`
	File      string      `xml:"file,attr,omitempty"`
	Cases     []junitCase `xml:"testcase"`
}

// junitCase has no file or line: Jenkins's xUnit plugin checks the report against a
// schema, junit-10.xsd, that allows a file only on a suite and a line nowhere.
type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a suite for each scenario file and a case for each run. Findings
// and errors are cases too, so that the file is green only if the exit status is 0.
func writeJUnit(w io.Writer, r Report, out string) error {
	words := prose{out: out}
	all := junitSuites{Name: "seatrial", junitTotals: junitTotals{Time: junitTime(0)}}
	byName := map[string]*junitSuite{}
	// A case with no file is in the suite that has the name of its class.
	add := func(file string, test junitCase, started time.Time, seconds float64) {
		name := cmp.Or(file, test.Class)
		suite := byName[name]
		if suite == nil {
			suite = &junitSuite{Name: name, File: file}
			if !started.IsZero() {
				suite.Timestamp = started.UTC().Format("2006-01-02T15:04:05")
			}
			byName[name] = suite
			all.Suites = append(all.Suites, suite)
		}
		test.Time = junitTime(seconds)
		suite.Cases = append(suite.Cases, test)
		suite.count(test, seconds)
		all.count(test, seconds)
	}

	for _, run := range r.Runs {
		add(run.File, runCase(run, words), run.Started, run.Seconds)
	}
	if r.Exploration != nil && len(r.findings()) == 0 && r.Exploration.Fired > 0 {
		add("", junitCase{Name: "no fault breaks the scenario", Class: "exploration", Output: r.totals()}, time.Time{}, r.Seconds)
	}
	for _, finding := range r.findings() {
		run := cmp.Or(finding.Run, &verdict.Run{})
		add("", junitCase{
			Name: oneLine(finding.Fault), Class: "exploration",
			Failure: &junitProblem{Message: oneLine(finding.Summary), Text: words.findingBody(finding)},
		}, run.Started, run.Seconds)
	}
	for i, problem := range r.problems() {
		add("", junitCase{
			Name: fmt.Sprintf("error %d", i+1), Class: "seatrial",
			Error: &junitProblem{Message: oneLine(problem), Text: printable(problem)},
		}, time.Time{}, 0)
	}
	if r.Interrupted {
		add("", junitCase{Name: "interrupted", Class: "seatrial", Error: &junitProblem{Message: r.totals()}}, time.Time{}, 0)
	}

	document, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	return err
}

func runCase(run verdict.Run, words prose) junitCase {
	test := junitCase{Name: run.Name, Class: className(run.File)}
	if run.Verdict == verdict.Pass {
		test.Output = words.runBody(run)
		return test
	}
	problem := &junitProblem{Text: words.runBody(run)}
	if failure := run.Failure; failure != nil {
		problem.Message = oneLine(failure.Message)
	}
	if run.Verdict == verdict.Fail {
		test.Failure = problem
	} else {
		test.Error = problem
	}
	return test
}

// className writes a file's path as Java names a class. Jenkins splits it at the last
// dot, and so shows the directory as the package and the file as the class.
func className(file string) string {
	file = filepath.ToSlash(file)
	elements := strings.Split(strings.TrimSuffix(file, path.Ext(file)), "/")
	elements = slices.DeleteFunc(elements, func(e string) bool { return e == "" || e == "." || e == ".." })
	for i, element := range elements {
		elements[i] = strings.ReplaceAll(element, ".", "_")
	}
	return cmp.Or(strings.Join(elements, "."), "seatrial")
}

func (t *junitTotals) count(test junitCase, seconds float64) {
	t.Tests++
	if test.Failure != nil {
		t.Failures++
	}
	if test.Error != nil {
		t.Errors++
	}
	t.seconds += seconds
	t.Time = junitTime(t.seconds)
}

func junitTime(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }
