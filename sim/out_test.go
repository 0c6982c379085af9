package sim_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/sim"
)

func scenarioFile(t *testing.T, body string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "a.yaml")
	if err := os.WriteFile(file, []byte("apiVersion: seatrial.dev/v1\nkind: Scenario\n"+body), 0o644); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestTestsShareAnOutputDirectoryWithEachOtherAndWithACommand(t *testing.T) {
	t.Parallel()
	out, file := t.TempDir(), scenarioFile(t, "steps: [{sleep: 1m}]\n")
	command, err := report.Open(out)
	if err != nil {
		t.Fatal(err)
	}
	defer command.Close()
	// A run that is interrupted does not pass, so it is saved.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var tests sync.WaitGroup
	for range 4 {
		tests.Go(func() {
			if results, err := sim.Run(ctx, sim.Options{Out: out}, file); err != nil || len(results[0].Warnings) > 0 {
				t.Errorf("got %v, %v", results, err)
			}
		})
	}
	tests.Wait()
	if saved, err := filepath.Glob(filepath.Join(out, "*", "runs", "a", "history.jsonl")); len(saved) != 4 {
		t.Errorf("saved %v (%v), want 4 runs", saved, err)
	}
}

func TestTheEndOfAControllersLogStaysTextInAResult(t *testing.T) {
	t.Parallel()
	file := scenarioFile(t, `controllers:
  noisy: {command: [sh, -c, 'printf "::error::x\na\r##[error]y\033[2K\n"; exit 7']}
steps: [{sleep: 1m}]
`)
	results, err := sim.Run(t.Context(), sim.Options{}, file)
	if err != nil {
		t.Fatal(err)
	}
	const want = "the log of controller/noisy/0 ends:\n    \\::error::x\n    a\\x0d##\\[error]y\\x1b[2K"
	if got := results[0].String(); !strings.Contains(got, want) || strings.Contains(got, " ::error") {
		t.Errorf("got:\n%s\nwant in it:\n%s", got, want)
	}
}
