package e2e_test

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// varying matches a time taken with the network that the host allows, and the rest of a line that the page leaves out.
var varying = regexp.MustCompile(`\([\dm.]+s(, real network)?\)|\.\.\.\n`)

func TestTheTutorialFindsAndFixesABug(t *testing.T) {
	t.Parallel()
	follow(t, "docs/tutorial.md", strangersProject(t, "site-operator"))
}

// follow does in a project as a page says: it runs the commands and applies the diffs.
// Output must be what the last command printed, and YAML what some command wrote.
func follow(t *testing.T, page, project string) {
	t.Helper()
	var printed string
	for _, b := range blocks(read(t, filepath.Join(cli.Root(), page))) {
		switch b.language {
		case "sh":
			status := 0
			if remark := exitRemark.FindStringSubmatch(b.text); remark != nil {
				status, _ = strconv.Atoi(remark[1])
			}
			printed = shell(t, project, b.text).Want(t, status).Output
		case "diff":
			shell(t, project, `printf %s "$DIFF" | git apply`, "DIFF="+b.text).Want(t, 0)
		case "yaml":
			shell(t, project, `find scenarios seatrial-out -name '*.yaml' -exec cat {} + || true`).Want(t, 0, b.text)
		default:
			if !strings.Contains(varying.ReplaceAllString(printed, ""), varying.ReplaceAllString(b.text, "")) {
				t.Errorf("line %d shows\n%s\nand the command printed\n%s", b.line, b.text, printed)
			}
		}
	}
}
