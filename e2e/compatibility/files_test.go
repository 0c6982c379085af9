package compatibility

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/report"
)

const findingName = "lifecycle-lose-reply-create-secrets-a-key"

func released(path string) string { return filepath.Join(cli.Root(), "e2e/testdata/release", path) }

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// wantSameJSON passes over the order of keys and the spelling of values.
func wantSameJSON(t *testing.T, want, got []byte) {
	t.Helper()
	var values [2]any
	for i, text := range [][]byte{want, got} {
		if err := json.Unmarshal(text, &values[i]); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(values[0], values[1]); diff != "" {
		t.Errorf("- is what the release wrote, and + what became of it:\n%s", diff)
	}
}

func decodeStrictly[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func TestReleasedScenariosLoad(t *testing.T) {
	cli.Run(t, "lint", released("scenarios"), released("out/findings")).Want(t, 0, "89 scenarios, no mistakes")
}

func TestAReleasedReportLosesNothing(t *testing.T) {
	written := read(t, released("out/report.json"))
	again, err := json.Marshal(decodeStrictly[report.Report](t, written))
	if err != nil {
		t.Fatal(err)
	}
	wantSameJSON(t, written, again)
}

func TestAReleasedHistoryLosesNothing(t *testing.T) {
	for _, file := range []string{"out/runs/" + findingName + "/history.jsonl", "traffic.jsonl"} {
		entries, err := history.ReadFile(released(file))
		if err != nil {
			t.Fatal(err)
		}
		var rewritten bytes.Buffer
		if err := history.Write(&rewritten, slices.Values(entries)); err != nil {
			t.Fatal(err)
		}
		want, got := slices.Collect(bytes.Lines(read(t, released(file)))), slices.Collect(bytes.Lines(rewritten.Bytes()))
		if len(got) != len(want) {
			t.Fatalf("%s has %d lines, and %d once it is read and written", file, len(want), len(got))
		}
		// The first line is the header, whose version may rise.
		for i := 1; i < len(want); i++ {
			decodeStrictly[history.Entry](t, want[i])
			wantSameJSON(t, want[i], got[i])
		}
	}
}

func TestAReleasedReportIsRenderedAgain(t *testing.T) {
	dir := t.TempDir()
	out := filepath.Join(dir, "out")
	if err := os.CopyFS(out, os.DirFS(released("out"))); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(filepath.Join(out, "junit.xml")); err != nil {
		t.Fatal(err)
	}
	command := cli.New(t, "report", "out", "--out", "out")
	command.Dir = dir
	command.Finish(t).Want(t, report.ExitFailed, "secret/a-key-*: want 1, got 2", "1 finding, 19 planned, 1 ran, 1 fired")

	wantSameJSON(t, read(t, released("out/report.json")), read(t, filepath.Join(out, "report.json")))
	// The release wrote these attributes in a way that Jenkins misreads or refuses.
	places := regexp.MustCompile(` (classname|file|line)="[^"]*"`)
	junit := func(path string) string { return places.ReplaceAllString(string(read(t, path)), "") }
	if diff := cmp.Diff(junit(released("out/junit.xml")), junit(filepath.Join(out, "junit.xml"))); diff != "" {
		t.Errorf("junit.xml differs from the release's:\n%s", diff)
	}
	// Only the history knows the pod.
	if !bytes.Contains(firstTimeline(t, read(t, filepath.Join(out, "index.html"))), []byte("a-0")) {
		t.Error("the finding's timeline lacks pod/a-0")
	}
}

func firstTimeline(t *testing.T, page []byte) []byte {
	t.Helper()
	packed := regexp.MustCompile(`id="timeline-0">([^<]*)`).FindSubmatch(page)
	if packed == nil {
		t.Fatal("the page has no timeline")
	}
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(packed[1])))
	if err != nil {
		t.Fatal(err)
	}
	timeline, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return timeline
}

func TestAReleasedFindingFailsUntilTheBugIsFixed(t *testing.T) {
	finding := released("out/findings/" + findingName + ".yaml")
	cli.Run(t, "run", finding).Want(t, report.ExitFailed, "expect secret", "want 1, got 2")
	cli.Run(t, "run", finding, "--set", "bug=none").Want(t, report.ExitPassed)
}
