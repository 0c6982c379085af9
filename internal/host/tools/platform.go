package tools

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
)

// platform is the machine that programs are installed for.
type platform struct{ os, arch string }

var here = platform{runtime.GOOS, runtime.GOARCH}

func (p platform) String() string { return p.os + "/" + p.arch }

// condaBuilds reports whether conda-forge is known to build a suite for the platform.
func (p platform) condaBuilds(s *suite) bool {
	return s != kubernetes || slices.Contains([]platform{{"linux", "amd64"}, {"darwin", "arm64"}}, p)
}

// canDownload reports whether the release site may have Kubernetes' servers. The project's own has them for Linux alone.
func (p platform) canDownload() bool { return p.os == "linux" || os.Getenv(mirrorVariable) != "" }

// advice says how to come by a program that could not be installed, in those ways alone that can work on the platform.
func (p platform) advice(program Program) string {
	s := program.suite()
	ways := []string{fmt.Sprintf("set %s to a directory that holds it", dirVariable)}
	if _, conda := findConda(); conda == "" && p.condaBuilds(s) {
		ways = append(ways, "put micromamba on PATH and run `seatrial tools install`")
	}
	switch {
	case s == mysql && p.os == "linux":
		ways = append(ways, "start Docker and use --mysql container")
	case s == helm:
		ways = append(ways, fmt.Sprintf("put Helm %s or later on PATH", oldestHelm))
	case s == crun:
		ways = append(ways, fmt.Sprintf("install your distribution's crun package, %s or later, as with `apt install crun` or `dnf install crun`", oldestCrun))
	case s == kubernetes && p.os == "linux":
		ways = append(ways, fmt.Sprintf("set %s to a mirror of %s that this machine can reach", mirrorVariable, projectSite))
	}
	if _, err := exec.LookPath("go"); err != nil && s == kubernetes {
		ways = append(ways, "put go on PATH to have it built")
	}
	return strings.Join(ways, ", or ")
}
