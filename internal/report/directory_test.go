package report

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/check/verdict"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/history/logbook"
	"github.com/seatrial/seatrial/internal/report/redact"
)

// command does to dir what a command with that report would.
func command(t testing.TB, dir string, r Report, entries ...history.Entry) {
	t.Helper()
	d, err := Open(dir)
	check(t, err)
	for i := range r.Runs {
		check(t, d.SaveRun(redact.Of(nil, entries), &r.Runs[i], entries, nil))
	}
	check(t, errors.Join(d.Write(r), d.Close()))
}

func files(t *testing.T, dir string) (names []string) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != ledgerFile {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestACommandClearsItsPredecessorsFilesAndNobodyElses(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, pageFile), []byte("my site"), 0o644))
	command(t, dir, Report{Runs: []verdict.Run{passed("old"), passed("annotated")}})
	check(t, os.WriteFile(filepath.Join(dir, "runs/annotated/notes.txt"), nil, 0o644))
	command(t, dir, Report{Runs: []verdict.Run{passed("new")}})
	same(t, []string{"index.html", "index.html.bak", "junit.xml", "report.json", "runs/annotated/notes.txt", "runs/new/history.jsonl"}, files(t, dir))
	same(t, "my site", contents(t, dir, "index.html.bak"))
}

func TestRunsOfAnyNameGetDirectoriesOfTheirOwn(t *testing.T) {
	dir := t.TempDir()
	r := Report{Runs: []verdict.Run{passed("../../up"), passed("a[size=3]"), passed("a size 3"), passed("試験"), passed(strings.Repeat("x", 300))}}
	command(t, dir, r)
	var dirs []string
	for _, run := range stored(t, dir).Runs {
		dirs = append(dirs, run.Dir)
	}
	same(t, []string{"runs/up", "runs/a-size-3", "runs/a-size-3-2", "runs/run", "runs/" + strings.Repeat("x", 80)}, dirs)
}

func TestASecondCommandIsRefusedAndTouchesNothingOfTheFirsts(t *testing.T) {
	dir, other, run := t.TempDir(), t.TempDir(), failed("a", "no")
	command(t, other, Report{Runs: []verdict.Run{passed("b")}})
	first, err := Open(dir)
	check(t, err)
	check(t, first.SaveRun(redact.Of(nil, nil), &run, nil, nil))
	check(t, first.Write(Report{Runs: []verdict.Run{run}}))
	before := contents(t, dir, jsonFile)

	_, opened := Open(dir)
	_, merged := mergeInto(dir, []string{other})
	_, rendered := mergeInto(dir, []string{dir})
	for i, err := range []error{opened, merged, rendered, Refuse(dir, io.EOF), Annul(dir, io.EOF)} {
		if !errors.Is(err, ErrInUse) {
			t.Errorf("command %d: got %v, want it refused", i, err)
		}
	}
	same(t, before, contents(t, dir, jsonFile))
	same(t, []string{"index.html", "junit.xml", "report.json", "runs/a/history.jsonl"}, files(t, dir))

	check(t, first.Close())
	command(t, dir, Report{Runs: []verdict.Run{passed("b")}})
}

func TestFindingsOutliveARunAndGoWithTheNextExplorationUnlessEditedOrInUse(t *testing.T) {
	dir := t.TempDir()
	d, err := Open(dir)
	check(t, err)
	paths := map[string]string{}
	for _, name := range []string{"stale", "edited", "input"} {
		paths[name], err = d.SaveFinding(name, []byte(name))
		check(t, err)
	}
	check(t, errors.Join(d.Close(), os.WriteFile(paths["edited"], []byte("mine"), 0o644)))

	d, err = Open(dir)
	check(t, err)
	defer d.Close()
	same(t, []string{"edited.yaml", "input.yaml", "stale.yaml"}, files(t, d.FindingsDir()))
	check(t, d.DropFindings(paths["input"]))
	same(t, []string{"edited.yaml", "input.yaml"}, files(t, d.FindingsDir()))
}

func TestADirectoryThatCannotBeWrittenIsRefusedAtOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, errors.Join(os.WriteFile("file", nil, 0o644), os.Mkdir("locked", 0o555)))
	want := map[string]string{"file/out": "output directory file/out: mkdir file: not a directory"}
	// Permissions do not bind root.
	if os.Geteuid() != 0 {
		want["locked"] = "output directory locked: openat .seatrial: permission denied"
	}
	for dir, message := range want {
		_, err := Open(dir)
		same(t, message, fmt.Sprint(err))
	}
}

var packed = regexp.MustCompile(`<script type="application/gzip"[^>]*>([^<]*)`)

// unpacked returns a file's text with that of the timelines in it.
func unpacked(t *testing.T, path ...string) string {
	t.Helper()
	text := contents(t, path...)
	for _, element := range packed.FindAllStringSubmatch(text, -1) {
		compressed, err := base64.StdEncoding.DecodeString(element[1])
		check(t, err)
		reader, err := gzip.NewReader(bytes.NewReader(compressed))
		check(t, err)
		plain, err := io.ReadAll(reader)
		check(t, err)
		text += string(plain)
	}
	return text
}

func TestNoFileHoldsTheValueOfASecret(t *testing.T) {
	const password = "correct-horse"
	encoded := base64.StdEncoding.EncodeToString([]byte(password))
	change := func(kind, object string) history.Entry {
		return history.Entry{Change: &history.Change{Type: history.Created, Key: history.Key{Kind: kind, Name: "db"}, Object: []byte(object)}}
	}
	entries := []history.Entry{change("Secret", `{"data":{"p":"`+encoded+`"}}`), change("ConfigMap", `{"data":{"dsn":"root:`+password+`@db"}}`)}
	var logs logbook.Book
	fmt.Fprintln(logs.Writer("controller/operator/0"), "logging in with", password)

	dir, run := t.TempDir(), failed("a", "got "+password)
	d, err := Open(dir)
	check(t, err)
	check(t, d.SaveRun(redact.Of(nil, entries), &run, entries, &logs))
	check(t, errors.Join(d.Write(Report{Runs: []verdict.Run{run}}), d.Close()))
	same(t, 5, len(files(t, dir)))
	for _, name := range files(t, dir) {
		if text := unpacked(t, dir, name); strings.Contains(text, password) || strings.Contains(text, encoded) || !strings.Contains(text, "[redacted:1]") {
			t.Errorf("%s is not redacted", name)
		}
	}
}

func TestAResumedDirectoryKeepsItsExplorationHoweverTheCommandEnds(t *testing.T) {
	dir := t.TempDir()
	if _, err := Resume(dir); !errors.Is(err, ErrNothingToResume) {
		t.Fatalf("an empty directory gives %v", err)
	}
	d, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	found, baseline := &verdict.Run{Name: "found"}, &verdict.Run{Name: "found too"}
	err = errors.Join(d.SaveRun(redact.Of(nil), found, nil, nil), d.SaveRun(redact.Of(nil), baseline, nil, nil))
	explored := &Exploration{Findings: []Finding{{Fault: "f", Run: found}}, Done: map[string]bool{"plan": true}}
	if err := errors.Join(err, d.Write(Report{Exploration: explored}), d.Close()); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if d, err = Resume(dir); err != nil || !d.Resumed().Done["plan"] || len(d.Resumed().Findings) != 1 {
			t.Fatalf("got %+v, %v", d, err)
		}
		if err := errors.Join(d.Write(Refusal(errors.New("a mistake"))), d.Close()); err != nil {
			t.Fatal(err)
		}
	}
	if runs, _ := filepath.Glob(filepath.Join(dir, "runs", "*", "history.jsonl")); len(runs) != 1 || !strings.Contains(runs[0], "/found/") {
		t.Errorf("the runs that are left are %q", runs)
	}
}
