package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/seatrial/seatrial/e2e/internal/cli"
	"github.com/seatrial/seatrial/internal/host/tools"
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
	shell(t, strangersProject(t, "site-operator"), `test -x "$BIN/seatrial-operator"; "$BIN/seatrial" init; "$BIN/seatrial" run scenarios`,
		"BIN="+bin, "XDG_CACHE_HOME="+t.TempDir(), "GOCACHE="+goEnv(t, "GOCACHE"), "SEATRIAL_TOOLS=", "KUBEBUILDER_ASSETS=",
	).Want(t, 0, "1 passed")
}

func goEnv(t *testing.T, name string) string {
	return strings.TrimSpace(shell(t, cli.Root(), "go env "+name).Want(t, 0).Output)
}

// installCommands returns the block of the README that has a command.
func installCommands(t *testing.T, command string) string {
	t.Helper()
	for _, b := range blocks(read(t, filepath.Join(cli.Root(), "README.md"))) {
		if strings.Contains(b.text, command) {
			return b.text
		}
	}
	t.Fatalf("the README has no %s", command)
	return ""
}

func TestTheArchivesBinaryRunsAFirstScenario(t *testing.T) {
	cli.Long(t)
	source, home, downloads := clone(t), t.TempDir(), t.TempDir()
	shell(t, source, `make dist; mv dist/* "$TO"`, "TO="+downloads).Want(t, 0)
	if err := os.RemoveAll(source); err != nil {
		t.Fatal(err)
	}
	unpack := strings.ReplaceAll(installCommands(t, "tar -x"), "linux_amd64", runtime.GOOS+"_"+runtime.GOARCH)
	shell(t, downloads, unpack, "HOME="+home).Want(t, 0)
	firstUse(t, filepath.Join(home, ".local", "bin"))
}

// publish puts what is committed in a module proxy on the file system, under the version that any proxy would give it.
func publish(t *testing.T) (proxy, version string) {
	t.Helper()
	source := clone(t)
	var seconds int64
	var commit string
	if _, err := fmt.Sscan(shell(t, source, "git log -1 --format='%ct %H'").Want(t, 0).Output, &seconds, &commit); err != nil {
		t.Fatal(err)
	}
	published := module.Version{Path: "github.com/seatrial/seatrial", Version: module.PseudoVersion("v0", "", time.Unix(seconds, 0), commit[:12])}
	var archive strings.Builder
	if err := zip.CreateFromVCS(&archive, published, source, commit, ""); err != nil {
		t.Fatal(err)
	}
	proxy = t.TempDir()
	dir, stem, info := filepath.Join(proxy, published.Path), "@v/"+published.Version, fmt.Sprintf(`{"Version": %q}`, published.Version)
	errs := []error{os.MkdirAll(filepath.Join(dir, "@v"), 0o755)}
	for name, text := range map[string]string{
		"@latest": info, "@v/list": "", stem + ".info": info, stem + ".mod": read(t, filepath.Join(source, "go.mod")), stem + ".zip": archive.String(),
	} {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return proxy, published.Version
}

func TestABinaryInstalledByTheModulesPathRunsAFirstScenario(t *testing.T) {
	cli.Long(t)
	proxy, version := publish(t)
	bin := t.TempDir()
	// The module cache, which has the dependencies, is laid out as a proxy too.
	proxies := "GOPROXY=file://" + proxy + ",file://" + filepath.Join(goEnv(t, "GOMODCACHE"), "cache", "download")
	shell(t, bin, installCommands(t, "go install")+"./seatrial version", "GOBIN="+bin, proxies, "GONOPROXY=none", "GOSUMDB=off").Want(t, 0, "seatrial "+version)
	firstUse(t, bin)
}

func TestWithNoCondaTheDemoRunsWithoutMySQL(t *testing.T) {
	cli.Long(t)
	programs, path := t.TempDir(), t.TempDir()
	var errs []error
	for _, program := range []tools.Program{tools.APIServer, tools.ControllerManager, tools.Kubectl} {
		found, err := tools.Find(t.Context(), program, tools.Options{})
		errs = append(errs, err, os.Symlink(found, filepath.Join(programs, string(program))))
	}
	for _, program := range []string{"make", "sh"} {
		found, err := exec.LookPath(program)
		errs = append(errs, err, os.Symlink(found, filepath.Join(path, program)))
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	source := clone(t)
	if err := os.Symlink(cli.Bin(t), filepath.Join(source, "bin")); err != nil {
		t.Fatal(err)
	}
	shell(t, source, "make --old-file build tools demo", "PATH="+path, "XDG_CACHE_HOME="+t.TempDir(), "SEATRIAL_TOOLS="+programs, "KUBEBUILDER_ASSETS=").
		Want(t, 0, "warning: MySQL pods will not run", "With no mysqld", "1 passed")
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
	file, err := modfile.Parse("go.mod", []byte(read(t, filepath.Join(cli.Root(), "go.mod"))), nil)
	if err != nil || len(file.Replace)+len(file.Exclude) > 0 {
		t.Fatalf("go.mod must have no replace and no exclude: %v", err)
	}
	files, _ := zip.CheckDir(cli.Root())
	if len(files.Valid) == 0 || len(files.Invalid) > 0 {
		t.Errorf("%d files can be in the module, and these cannot: %v", len(files.Valid), files.Invalid)
	}
}
