package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// block is a fenced block of a page. CONTRIBUTING.md explains the comments that can precede one.
type block struct {
	line           int
	language, text string
	from, testedBy string
}

var (
	fence      = regexp.MustCompile("(?ms)^(?:<!-- (from|tested by): (\\S+) -->\n+)?```(\\w*)\n(.*?)^```$")
	link       = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	exitRemark = regexp.MustCompile(`#.*\bexits? (\d+)`)
)

func blocks(page string) []block {
	var found []block
	for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
		b := block{line: 1 + strings.Count(page[:at[0]], "\n"), language: page[at[6]:at[7]], text: page[at[8]:at[9]]}
		if at[2] >= 0 && page[at[2]:at[3]] == "from" {
			b.from = page[at[4]:at[5]]
		} else if at[2] >= 0 {
			b.testedBy = page[at[4]:at[5]]
		}
		found = append(found, b)
	}
	return found
}

func pages(t *testing.T) []string {
	docs, err := filepath.Glob(filepath.Join(cli.Root(), "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	return append(docs, filepath.Join(cli.Root(), "README.md"), filepath.Join(cli.Root(), "CONTRIBUTING.md"))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryExampleInTheDocsIsTested(t *testing.T) {
	t.Parallel()
	for _, path := range pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			for _, b := range blocks(read(t, path)) {
				switch {
				case b.from != "":
					if !strings.Contains(unindent(read(t, filepath.Join(cli.Root(), b.from))), unindent(b.text)) {
						t.Errorf("line %d: the block is not a part of %s", b.line, b.from)
					}
				case b.testedBy != "":
					read(t, filepath.Join(cli.Root(), b.testedBy))
				case b.language != "sh" && b.language != "text":
					t.Errorf("line %d: the block needs `from` or `tested by`", b.line)
				}
			}
		})
	}
}

func unindent(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, "\n")
}

func TestEveryCommandInTheDocsRuns(t *testing.T) {
	t.Parallel()
	for _, path := range pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			out := t.TempDir()
			for _, b := range blocks(read(t, path)) {
				if b.language != "sh" || b.from != "" || b.testedBy != "" {
					continue
				}
				for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", "")) {
					if err := runLine(t, strings.TrimSpace(line), out); err != nil {
						t.Errorf("the block at line %d: %v", b.line, err)
					}
				}
			}
		})
	}
}

// runLine runs a command in the repository's directory, with out in place of seatrial-out.
// A make target is only looked up: the tests are one, and the others run what they run.
func runLine(t *testing.T, line, out string) error {
	script, status := strings.ReplaceAll(line, "seatrial-out", out), 0
	if remark := exitRemark.FindStringSubmatch(line); remark != nil {
		status, _ = strconv.Atoi(remark[1])
	}
	switch words := strings.Fields(strings.TrimPrefix(script, "bin/")); {
	case len(words) == 0 || strings.HasPrefix(line, "#"):
		return nil
	case words[0] == "make":
		script = "make --dry-run" + strings.TrimPrefix(script, "make")
	case words[0] != "seatrial":
		return fmt.Errorf("%s: only seatrial and make are run here, so the block needs `tested by`", line)
	case len(words) > 1 && !strings.Contains(line, "--out") && (words[1] == "run" || words[1] == "explore" || words[1] == "shrink"):
		script = strings.Replace(script, words[1], words[1]+" --out "+out, 1)
	}
	cli.Bin(t)
	command := exec.CommandContext(t.Context(), "sh", "-c", script)
	command.Dir, command.Env = cli.Root(), append(os.Environ(), "SEATRIAL_MYSQL=local", "GITHUB_ACTIONS=")
	if output, err := command.CombinedOutput(); command.ProcessState.ExitCode() != status {
		return fmt.Errorf("%s: %v, want exit status %d\n%s", line, command.ProcessState, status, fmt.Sprint(string(output), err))
	}
	return nil
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, path := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(fence.ReplaceAllString(read(t, path), ""), -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", filepath.Base(path), err)
			} else if match[2] != "" && !hasHeading(read(t, target), match[2][1:]) {
				t.Errorf("%s: %s has no heading %s", filepath.Base(path), match[1], match[2])
			}
		}
	}
}

var notInAnchor = regexp.MustCompile(`[^\w -]`)

func hasHeading(page, anchor string) bool {
	for line := range strings.Lines(page) {
		heading := notInAnchor.ReplaceAllString(strings.ToLower(strings.TrimSpace(strings.TrimLeft(line, "#"))), "")
		if strings.HasPrefix(line, "#") && strings.ReplaceAll(heading, " ", "-") == anchor {
			return true
		}
	}
	return false
}
