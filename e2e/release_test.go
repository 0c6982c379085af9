package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/zip"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// clone returns a fresh clone of what is committed.
func clone(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	shell(t, dir, `git clone --quiet "$FROM" .`, "FROM="+cli.Root()).Want(t, 0)
	return dir
}

// firstUse tries the commands in bin on a stranger's project, with nothing in
// Seatrial's cache, so that it has to install its programs.
func firstUse(t *testing.T, bin string) {
	t.Helper()
	goCache := strings.TrimSpace(shell(t, bin, "go env GOCACHE").Want(t, 0).Output)
	shell(t, strangersProject(t, "site-operator"), `test -x "$BIN/seatrial-operator"; "$BIN/seatrial" init; "$BIN/seatrial" run scenarios`,
		"BIN="+bin, "XDG_CACHE_HOME="+t.TempDir(), "GOCACHE="+goCache, "SEATRIAL_TOOLS=", "KUBEBUILDER_ASSETS=",
	).Want(t, 0, "1 passed")
}

func TestTheArchivesBinaryRunsAFirstScenario(t *testing.T) {
	cli.Long(t)
	if _, err := exec.LookPath("goreleaser"); err != nil {
		t.Skip("no goreleaser on PATH")
	}
	source, bin := clone(t), t.TempDir()
	config := read(t, filepath.Join(source, ".goreleaser.yaml"))
	for key, value := range map[string]string{"goos": runtime.GOOS, "goarch": runtime.GOARCH} {
		config = regexp.MustCompile(key+`: \[.*`).ReplaceAllString(config, key+": ["+value+"]")
	}
	if err := os.WriteFile(filepath.Join(source, "host.yaml"), []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	shell(t, source, `goreleaser release --snapshot --config host.yaml; tar -xzf dist/seatrial_*.tar.gz -C "$BIN"`, "BIN="+bin).Want(t, 0)
	firstUse(t, bin)
}

func TestABinaryInstalledFromACloneRunsAFirstScenario(t *testing.T) {
	cli.Long(t)
	source, bin := clone(t), t.TempDir()
	shell(t, source, "go install ./cmd/...", "GOBIN="+bin).Want(t, 0)
	if err := os.RemoveAll(source); err != nil {
		t.Fatal(err)
	}
	firstUse(t, bin)
}

func TestAnotherModuleCanImportSim(t *testing.T) {
	cli.Long(t)
	dir := cli.Files(t, `
-- scenarios/a.yaml --
{apiVersion: seatrial.dev/v1, kind: Scenario, steps: [{run: kubectl create configmap a}, {expect: configmap/a}]}
-- main.go --
package main

import (
	"context"
	"fmt"

	"github.com/seatrial/seatrial/sim"
)

func main() {
	results, err := sim.Run(context.Background(), sim.Options{}, "scenarios")
	for _, result := range results {
		fmt.Println(result.Name, result.Verdict)
	}
	fmt.Println("error:", err)
}
`)
	shell(t, dir, `go mod init example.com/user; go mod edit -replace "github.com/seatrial/seatrial=$CLONE"; go mod tidy; go run .`, "CLONE="+clone(t)).
		Want(t, 0, "a pass\nerror: <nil>")
}

// `go install ...@version` refuses a module that redirects its dependencies, or whose files cannot be zipped.
func TestTheModuleCanBeInstalledByVersion(t *testing.T) {
	t.Parallel()
	module, err := modfile.Parse("go.mod", []byte(read(t, filepath.Join(cli.Root(), "go.mod"))), nil)
	if err != nil || len(module.Replace)+len(module.Exclude) > 0 {
		t.Fatalf("go.mod must have no replace and no exclude: %v", err)
	}
	files, _ := zip.CheckDir(cli.Root())
	if len(files.Valid) == 0 || len(files.Invalid) > 0 {
		t.Errorf("%d files can be in the module, and these cannot: %v", len(files.Valid), files.Invalid)
	}
}
