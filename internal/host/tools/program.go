// Package tools finds the programs that the harness runs, and installs those that
// it cannot find.
//
// A program is looked for in Options.Dir, in $SEATRIAL_TOOLS, in
// $KUBEBUILDER_ASSETS and in the cache, in that order, and crun and Helm then on PATH. Failing
// these it is installed into the cache: from conda-forge if micromamba, mamba or conda
// is on PATH, or else from the Kubernetes project's release downloads, which come
// first on a platform for which conda-forge builds no Kubernetes. Helm is otherwise built by Go.
package tools

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/host/proc"
)

// Program is the file name of a program that the harness runs.
type Program string

// The programs.
const (
	APIServer         Program = "kube-apiserver"
	ControllerManager Program = "kube-controller-manager"
	Kubectl           Program = "kubectl"
	MySQLD            Program = "mysqld"
	Helm              Program = "helm"
	// Crun is the OCI runtime. It exists for Linux only.
	Crun Program = "crun"
)

// The versions that are installed unless others are asked for.
const (
	DefaultKubernetes = "1.34.3"
	defaultMySQL      = "8.4.2"
	defaultCrun       = "1.27"
	defaultHelm       = "4.2"
)

// Programs lists every program that exists for this operating system.
func Programs() []Program {
	programs := []Program{APIServer, ControllerManager, Kubectl, MySQLD, Helm}
	if runtime.GOOS == "linux" {
		programs = append(programs, Crun)
	}
	return programs
}

// Optional reports whether an install of all programs succeeds without p.
func (p Program) Optional() bool { return p == Crun || p == Helm }

// suite is a set of programs that are released, and installed, together.
type suite struct {
	name     string
	title    string
	standard string
	programs []Program
	// packages are the suite's names on conda-forge.
	packages []string
}

var (
	kubernetes = &suite{"kubernetes", "Kubernetes", DefaultKubernetes, []Program{APIServer, ControllerManager, Kubectl}, []string{"kubernetes-server", "kubernetes-client"}}
	mysql      = &suite{"mysql", "MySQL", defaultMySQL, []Program{MySQLD}, []string{"mysql-server"}}
	crun       = &suite{"crun", "crun", defaultCrun, []Program{Crun}, []string{"crun"}}
	helm       = &suite{"helm", "Helm", defaultHelm, []Program{Helm}, []string{"kubernetes-helm"}}
)

func (p Program) suite() *suite {
	switch p {
	case MySQLD:
		return mysql
	case Crun:
		return crun
	case Helm:
		return helm
	default:
		return kubernetes
	}
}

var (
	askedVersion   = regexp.MustCompile(`^v?(\d{1,3}\.\d{1,3}(\.\d{1,3})?)$`)
	printedVersion = regexp.MustCompile(`(?:\bv|\bVer )(\d+\.\d+\.\d+)`)
	crunVersion    = regexp.MustCompile(`\bcrun version (\d+\.\d+(?:\.\d+)?)`)
)

// parse checks a version that a user wrote, and drops its "v". It leaves "" as it is.
func (s *suite) parse(version string) (string, error) {
	if version == "" {
		return "", nil
	}
	match := askedVersion.FindStringSubmatch(version)
	if match == nil {
		return "", fmt.Errorf("%q is not a %s version: write one such as %s or %s", version, s.title, minor(s.standard), s.standard)
	}
	if s == kubernetes && olderThan(match[1], oldestKubernetes) {
		return "", fmt.Errorf("the harness needs Kubernetes %s or later, not %s", oldestKubernetes, match[1])
	}
	return match[1], nil
}

// minor cuts "1.34.3" to "1.34".
func minor(version string) string { return version[:strings.LastIndexByte(version, '.')] }

// satisfies reports whether a full version is the wanted one, or a patch release of it.
func satisfies(version, wanted string) bool { return strings.HasPrefix(version+".", wanted+".") }

// versionAt runs the program at path to learn its version.
func (p Program) versionAt(ctx context.Context, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	args, printed := []string{"--version"}, printedVersion
	switch p {
	case Kubectl:
		args = []string{"version", "--client"}
	case Helm:
		args = []string{"version", "--short"}
	case Crun:
		printed = crunVersion
	}
	output, err := proc.Output(ctx, proc.Spec{Path: path, Args: args, Env: []string{"PATH=" + os.Getenv("PATH"), "KUBECONFIG=" + os.DevNull}})
	if err != nil {
		return "", fmt.Errorf("%s does not run: %w", path, err)
	}
	match := printed.FindStringSubmatch(output)
	if match == nil {
		return "", fmt.Errorf("%s does not print a version, but %q", path, output)
	}
	return match[1], nil
}
