package report

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check/verdict"
)

func junitOf(t *testing.T, r Report) junitSuites {
	t.Helper()
	var text strings.Builder
	check(t, writeJUnit(&text, r, "out"))
	var suites junitSuites
	check(t, xml.Unmarshal([]byte(text.String()), &suites))
	return suites
}

func TestJUnitHasACaseForEachRunAndFinding(t *testing.T) {
	var text strings.Builder
	check(t, writeJUnit(&text, stored(t, version1), "seatrial-out"))
	golden(t, "junit", text.String())
}

func TestJenkinsSeesTheDirectoryAsThePackageAndTheFileAsTheClass(t *testing.T) {
	for file, want := range map[string]string{
		"scenarios/mysql/failover.yaml": "scenarios.mysql.failover",
		"../v1.2/up.from-1.1.yml":       "v1_2.up_from-1_1",
		"/src/./a.json":                 "src.a",
		"a":                             "a",
		"":                              "seatrial",
	} {
		suite := junitOf(t, Report{Runs: []verdict.Run{{File: file, Verdict: verdict.Pass}}}).Suites[0]
		same(t, []string{want, file}, []string{suite.Cases[0].Class, suite.File})
	}
}

// The attributes are some of those in junit-10.xsd of Jenkins's xUnit plugin, which refuses any other.
func TestJUnitHasOnlyAttributesThatXUnitAllows(t *testing.T) {
	allowed := map[string]string{
		"testsuites": "name time tests failures errors",
		"testsuite":  "name time tests failures errors skipped timestamp file",
		"testcase":   "name time classname",
		"failure":    "type message",
		"error":      "type message",
	}
	var text strings.Builder
	check(t, writeJUnit(&text, stored(t, version1).withError("no kubectl"), "out"))
	decoder := xml.NewDecoder(strings.NewReader(text.String()))
	for token, err := decoder.Token(); !errors.Is(err, io.EOF); token, err = decoder.Token() {
		check(t, err)
		element, _ := token.(xml.StartElement)
		for _, attribute := range element.Attr {
			if !slices.Contains(strings.Fields(allowed[element.Name.Local]), attribute.Name.Local) {
				t.Errorf("<%s> has %s", element.Name.Local, attribute.Name.Local)
			}
		}
	}
}

func TestJUnitStaysWellFormedWhateverAFailureSays(t *testing.T) {
	suites := junitOf(t, Report{Runs: []verdict.Run{failed(`<a b="c">`, "]]></failure>\x00\xff & more")}})
	test := suites.Suites[0].Cases[0]
	same(t, []string{`<a b="c">`, `]]></failure>\x00` + "\ufffd & more"}, []string{test.Name, test.Failure.Message})
}

// onGitHub returns what NotifyGitHub prints and what the step's summary then holds.
func onGitHub(t *testing.T, r Report, workspace string) (printed, summary string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "summary.md")
	check(t, os.WriteFile(file, []byte("from an earlier command\n"), 0o644))
	workspace, err := filepath.Abs(workspace)
	check(t, err)
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_WORKSPACE", workspace)
	t.Setenv("GITHUB_STEP_SUMMARY", file)
	var out strings.Builder
	check(t, NotifyGitHub(&out, r))
	return out.String(), contents(t, file)
}

func TestGitHubGetsAnnotationsAndASummary(t *testing.T) {
	printed, summary := onGitHub(t, stored(t, version1), ".")
	golden(t, "annotations", printed)
	golden(t, "summary", summary)
}

func TestAnAnnotationIsOneLineAtAPathFromTheWorkspace(t *testing.T) {
	printed, summary := onGitHub(t, Report{Runs: []verdict.Run{failed("a,b:c", "100%\n::stop-commands::x </pre>")}}, "..")
	same(t, "::error file=report/a%2Cb%3Ac.yaml,line=3,title=a%2Cb%3Ac::100%25%0A::stop-commands::x </pre>\n", printed)
	same(t, 1, strings.Count(summary, "</pre>"))
}

func TestAHugeSummaryIsCutBelowGitHubsLimit(t *testing.T) {
	var r Report
	for i := range 2000 {
		r.Runs = append(r.Runs, failed(fmt.Sprint(i), strings.Repeat("x", 1000)))
	}
	_, summary := onGitHub(t, r, ".")
	if len(summary) >= 1<<20 || !strings.Contains(summary, "more: see index.html") {
		t.Errorf("the summary has %d bytes and ends %q", len(summary), summary[len(summary)-80:])
	}
}

func TestElsewhereNothingIsSaidToGitHub(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "")
	var out strings.Builder
	check(t, NotifyGitHub(&out, stored(t, version1)))
	same(t, "", out.String())
}

func TestAFindingIsAnnotatedInTheScenarioThatWasExplored(t *testing.T) {
	finding := Finding{File: "out/findings/lag.yaml", Scenario: "a.yaml", Line: 6, Fault: "lag", Summary: "pod/a is missing"}
	printed, _ := onGitHub(t, Report{Exploration: &Exploration{Findings: []Finding{finding}}}, ".")
	same(t, "::error file=a.yaml,line=6,title=lag::pod/a is missing\n", printed)
}
