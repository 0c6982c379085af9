package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/seatrial/seatrial/internal/host/proc"
)

const kubernetesModule = "k8s.io/kubernetes"

// kubernetesByGo builds Kubernetes from its module, which needs no host but the Go module proxy.
func (o Options) kubernetesByGo(version string) (installer, error) {
	compiler, err := exec.LookPath("go")
	if err != nil {
		return installer{}, errors.New(kubernetesModule + ": go is not on PATH")
	}
	return installer{kubernetesModule + " with go build", func(ctx context.Context, prefix string) (err error) {
		dir := filepath.Join(prefix, "module")
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
		return o.buildKubernetes(ctx, goCommand{compiler, dir}, prefix, version)
	}}, nil
}

// goCommand runs the go command for this machine, whatever the user's own builds are set up for.
type goCommand struct{ path, dir string }

func (g goCommand) run(ctx context.Context, args ...string) (string, error) {
	env := append(os.Environ(), "PWD="+g.dir, "GOFLAGS=-mod=mod", "GOWORK=off", "GOOS=", "GOARCH=", "CGO_ENABLED=0")
	return proc.Output(ctx, proc.Spec{Path: g.path, Dir: g.dir, Args: args, Env: env})
}

func (o Options) buildKubernetes(ctx context.Context, g goCommand, prefix, version string) error {
	file := filepath.Join(g.dir, "go.mod")
	if err := os.WriteFile(file, []byte("module programs\n"), 0o644); err != nil {
		return err
	}
	// A minor version asks for its latest patch release.
	listed, err := g.run(ctx, "mod", "download", "-json", kubernetesModule+"@v"+version)
	if err != nil {
		return err
	}
	var release struct{ Version, GoMod string }
	if err := json.NewDecoder(strings.NewReader(listed[max(0, strings.Index(listed, "{")):])).Decode(&release); err != nil {
		return fmt.Errorf("go mod download printed %q: %w", listed, err)
	}
	module, err := moduleAround(release.GoMod, release.Version)
	if err != nil {
		return err
	}
	if err := os.WriteFile(file, module, 0o644); err != nil {
		return err
	}

	// The programs know their version only from the linker.
	flags, parts := "-ldflags=-s -w", numbers(strings.TrimPrefix(release.Version, "v"))
	for _, stamped := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags += fmt.Sprintf(" -X %[1]s.gitVersion=%s -X %[1]s.gitMajor=%[3]d -X %[1]s.gitMinor=%[4]d", stamped, release.Version, parts[0], parts[1])
	}
	args := []string{"build", "-buildvcs=false", flags, "-o", filepath.Dir(APIServer.under(prefix)) + string(filepath.Separator)}
	for _, program := range kubernetes.programs {
		args = append(args, kubernetesModule+"/cmd/"+string(program))
	}
	o.progress("compiling Kubernetes %s, which takes many minutes, once", release.Version)
	_, err = g.run(ctx, args...)
	return err
}

// moduleAround gives a go.mod that requires Kubernetes and keeps the settings of its own. That one
// takes the other k8s.io modules from directories which it is published without, so `go install` refuses it.
func moduleAround(file, version string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	module, err := modfile.Parse(file, text, nil)
	if err != nil {
		return nil, err
	}
	errs := []error{module.AddModuleStmt("programs"), module.AddRequire(kubernetesModule, version)}
	for _, replace := range module.Replace {
		if modfile.IsDirectoryPath(replace.New.Path) {
			// Those of v1.34.3 are published as v0.34.3.
			errs = append(errs, module.AddReplace(replace.Old.Path, "", replace.Old.Path, "v0"+strings.TrimPrefix(version, "v1")))
		}
	}
	return modfile.Format(module.Syntax), errors.Join(errs...)
}
