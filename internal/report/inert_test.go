package report

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
)

// obeyed returns the lines that GitHub's runner would take for commands, or that drive a terminal.
func obeyed(text string) (lines []string) {
	for line := range strings.Lines(text) {
		rest, leads := strings.CutPrefix(strings.TrimSpace(line), "::")
		isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if leads && strings.Contains(rest, "::") || strings.Contains(line, "##[") || strings.ContainsFunc(line, isControl) {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestOthersTextStaysTextWhereverItIsPrinted(t *testing.T) {
	for _, text := range []string{
		"::error::x", " \t::stop-commands::x", "\u00a0\u2028::error::x", "a\n::add-mask::x", "a\r::error::x", "a\r\n::error::x",
		"a ##[error]x", "###[group]x", "\x1b[31m::error::x", ":\x1b[0m:error::x", "#\x1b[0m#[error]x", "\x1b[2K\x1b]0;x\a", "\u009b2Jx", "\u0085::error::x",
	} {
		run := verdict.Run{
			Name: text, File: text, Verdict: verdict.Fail, Replay: text, MySQL: text, Warnings: []verdict.Warning{{Message: text}},
			Failure: &verdict.Failure{Message: text, Details: []string{text}, Faults: []string{text}},
		}
		finding := Finding{File: text, Scenario: text, Fault: text, Summary: text, Story: []string{text}, Alike: []string{text}}
		r := Report{Runs: []verdict.Run{run, run}, Errors: []string{text}, Exploration: &Exploration{
			Planned: 1, Left: map[string]int{text: 1}, Findings: []Finding{finding}, Unrepeated: []Finding{finding},
		}}
		shown := show(t, 0, TerminalOptions{Verbose: true, Out: text}, func(terminal *Terminal) {
			terminal.Step(text, history.Step{Phase: history.Began, Summary: text})
			terminal.Found(finding)
			play(r)(terminal)
			for i := range len(text) {
				fmt.Fprint(terminal, text[i:i+1])
			}
			fmt.Fprint(terminal, "\n", text)
		})
		annotated, summary := onGitHub(t, r, ".")
		for medium, got := range map[string]string{"terminal": shown, "RunText": RunText(run, text), "Inert": Inert(text), "summary": summary} {
			if lines := obeyed(got); len(lines) > 0 {
				t.Errorf("%q: %s has %q", text, medium, lines)
			}
		}
		// These are ours: two failures, one warning, a finding and an error.
		same(t, 5, strings.Count(annotated, "\n"))
		same(t, nil, obeyed(strings.ReplaceAll("\n"+annotated, "\n::", "\n")))
		same(t, Inert(text), Inert(Inert(text)))
	}
}

func TestTextThatIsNoCommandIsLeftAlone(t *testing.T) {
	const text = "  ::1\ndial [::1]:80\nstd::io::Error\n## heading [1]\n"
	same(t, text, Inert(text))
	same(t, `  \::error::x ##\[group]y ##vso\[task.complete]`, Inert("  ::error::x ##[group]y ##vso[task.complete]"))
}

func TestOurOwnAnnotationsAreStillCommands(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_STEP_SUMMARY", os.DevNull)
	t.Setenv("GITHUB_WORKSPACE", "")
	var printed strings.Builder
	conclude(t, filepath.Join(t.TempDir(), "out"), Report{Runs: []verdict.Run{failed("a", "no")}}, &printed, nil)
	same(t, []string{"::error file=a.yaml,line=3,title=a::no\n"}, obeyed(printed.String()))
}

func TestAQuotedWordMeansTheSameOnceItIsPrinted(t *testing.T) {
	const word = "note=it's ##[x]"
	got, err := exec.Command("sh", "-c", Inert("printf %s "+ShellQuote(word))).Output()
	check(t, err)
	same(t, word, string(got))
}
