package scaffold_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/seatrial/seatrial/internal/scaffold"
	"github.com/seatrial/seatrial/internal/scenario"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unpack writes an archive's project into dir, and returns the archive and the index of its first golden file.
func unpack(t *testing.T, path, dir string) (*txtar.Archive, int) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	check(t, err)
	golden := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == "outcome" })
	check(t, txtar.Write(&txtar.Archive{Files: archive.Files[:golden]}, dir))
	return archive, golden
}

// Each archive is a project, then a file named outcome, then what is written.
func TestEachLayoutGivesItsGoldenFilesWhichLoad(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			path, err := filepath.Abs(path)
			check(t, err)
			t.Chdir(t.TempDir())
			archive, golden := unpack(t, path, ".")
			want := string(txtar.Format(archive))

			result, err := scaffold.Write(".", "scenarios", scaffold.Options{})
			outcome := fmt.Sprint(err)
			var written []txtar.File
			if err == nil {
				outcome = strings.Join(append([]string{fmt.Sprint(result.Found())}, result.Notes()...), "\n")
				for _, name := range []string{result.Setup, result.Scenario} {
					text, err := os.ReadFile(name)
					check(t, err)
					written = append(written, txtar.File{Name: name, Data: text})
				}
				_, err := scenario.Load([]string{"."}, scenario.Options{Lint: true})
				check(t, err)
			}
			archive.Files = slices.Concat(archive.Files[:golden], []txtar.File{{Name: "outcome", Data: []byte(outcome)}}, written)
			if *update {
				check(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			} else if diff := cmp.Diff(want, string(txtar.Format(archive))); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestPathsLeadToTheProjectFromAnyDirectory(t *testing.T) {
	root := t.TempDir()
	project := filepath.Join(root, "größe: #1")
	unpack(t, "testdata/kubebuilder.txtar", project)
	check(t, os.MkdirAll(filepath.Join(root, "far/away"), 0o755))
	check(t, os.Symlink("far/away", filepath.Join(root, "link")))
	result, err := scaffold.Write(project, filepath.Join(root, "link/new"), scaffold.Options{})
	check(t, err)
	_, err = scenario.Load([]string{result.Scenario}, scenario.Options{})
	check(t, err)
}

func TestIfEitherFileExistsNothingIsWritten(t *testing.T) {
	for _, name := range []string{"setup.yaml", "lifecycle.yaml"} {
		project, dir := t.TempDir(), t.TempDir()
		unpack(t, "testdata/kubebuilder.txtar", project)
		mine := filepath.Join(dir, name)
		check(t, os.WriteFile(mine, []byte("mine"), 0o644))
		_, err := scaffold.Write(project, dir, scaffold.Options{})
		if want := mine + " exists, and init overwrites nothing; remove it, or choose another directory with --dir"; fmt.Sprint(err) != want {
			t.Errorf("got %v", err)
		}
		entries, _ := os.ReadDir(dir)
		if text, _ := os.ReadFile(mine); len(entries) != 1 || string(text) != "mine" {
			t.Errorf("the directory holds %v, and %s holds %q", entries, name, text)
		}
	}
}

func TestDeriveGivesTheSetupThatInitWouldWriteAndWritesNothing(t *testing.T) {
	project := t.TempDir()
	unpack(t, "testdata/kustomize.txtar", project)
	dir := filepath.Join(project, "test/e2e")
	derived, _, err := scaffold.Derive(project, dir, scaffold.Options{})
	check(t, err)
	if _, err := os.Stat(dir); err == nil {
		t.Errorf("%s was made", dir)
	}
	draft, err := scaffold.Write(project, dir, scaffold.Options{})
	check(t, err)
	written, err := os.ReadFile(draft.Setup)
	check(t, err)
	if diff := cmp.Diff(string(written), string(derived)); diff != "" {
		t.Errorf("-written +derived:\n%s", diff)
	}
}

func TestWithoutAPodsFilesTheOperatorGetsFlagsInTheirPlace(t *testing.T) {
	project := t.TempDir()
	unpack(t, "testdata/kustomize.txtar", project)
	derived, _, err := scaffold.Derive(project, project, scaffold.Options{NoPodFiles: true})
	check(t, err)
	for _, want := range []string{"--leader-elect=false", "--webhook-cert-path=${{ certDir }}"} {
		if !strings.Contains(string(derived), want) {
			t.Errorf("no %s in\n%s", want, derived)
		}
	}
}

func TestRootPassesOverTheModuleOfATestSuite(t *testing.T) {
	project, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	check(t, txtar.Write(txtar.Parse([]byte("-- go.mod --\n-- main.go --\n-- tests/go.mod --\n-- tests/a/test.yaml --\n")), project))
	if root, found := scaffold.Root(filepath.Join(project, "tests/a")); root != project || !found {
		t.Errorf("got %s, %t; want %s", root, found, project)
	}
}
