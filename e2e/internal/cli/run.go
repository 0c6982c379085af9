package cli

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
)

// Command is seatrial, ready to start in the repository's directory. The caller may change Dir and Env.
type Command struct {
	*exec.Cmd
	// Out is the value of --out, for the commands that have one.
	Out string
}

// New gives run, explore and shrink an output directory of their own, unless args name one.
func New(t testing.TB, args ...string) *Command {
	t.Helper()
	c := &Command{}
	if i := slices.Index(args, "--out"); i >= 0 && i+1 < len(args) {
		c.Out = args[i+1]
	} else if len(args) > 0 && slices.Contains([]string{"run", "explore", "shrink"}, args[0]) {
		c.Out = filepath.Join(t.TempDir(), "out")
		args = append(slices.Clone(args), "--out", c.Out)
	}
	c.Cmd = exec.CommandContext(t.Context(), filepath.Join(Bin(t), "seatrial"), args...)
	c.Dir = Root()
	c.Env = append(os.Environ(), "SEATRIAL_MYSQL=local", "GITHUB_ACTIONS=")
	return c
}

// Run runs seatrial to its end.
func Run(t testing.TB, args ...string) Outcome {
	t.Helper()
	return New(t, args...).Finish(t)
}

// Finish runs the command to its end.
func (c *Command) Finish(t testing.TB) Outcome {
	t.Helper()
	output, err := c.CombinedOutput()
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return Outcome{Status: c.ProcessState.ExitCode(), Output: string(output), Out: c.Out}
}

// Outcome is how a command ended.
type Outcome struct {
	Status int
	// Output holds both streams.
	Output string
	Out    string
}

// Want ends the test unless the command exited with the status and printed each fragment.
func (o Outcome) Want(t testing.TB, status int, fragments ...string) Outcome {
	t.Helper()
	if o.Status != status {
		t.Fatalf("exit status %d, want %d; it printed:\n%s", o.Status, status, o.Output)
	}
	for _, fragment := range fragments {
		if !strings.Contains(o.Output, fragment) {
			t.Fatalf("the output lacks %q:\n%s", fragment, o.Output)
		}
	}
	return o
}

// Report reads report.json.
func (o Outcome) Report(t testing.TB) report.Report {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(o.Out, "report.json"))
	if err != nil {
		t.Fatalf("%v; the command printed:\n%s", err, o.Output)
	}
	var r report.Report
	if err := json.Unmarshal(data, &r); err != nil {
		t.Fatal(err)
	}
	return r
}

// History reads the history of one of the report's runs.
func (o Outcome) History(t testing.TB, run verdict.Run) []history.Entry {
	t.Helper()
	entries, err := history.ReadFile(filepath.Join(o.Out, run.Dir, "history.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

// Files writes a txtar archive into a new directory. $ROOT in it stands for the
// repository's, and a file that begins with #! can be run.
func Files(t testing.TB, archive string) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range txtar.Parse([]byte(strings.ReplaceAll(archive, "$ROOT", Root()))).Files {
		path, mode := filepath.Join(dir, file.Name), os.FileMode(0o644)
		if strings.HasPrefix(string(file.Data), "#!") {
			mode = 0o755
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, file.Data, mode)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
