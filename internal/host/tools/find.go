package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// The environment variables that say where programs are.
const (
	dirVariable    = "SEATRIAL_TOOLS"
	assetsVariable = "KUBEBUILDER_ASSETS"
	mirrorVariable = "SEATRIAL_KUBERNETES_MIRROR"
)

// Options say where to look, and for which versions. The zero value is usable.
type Options struct {
	// Dir is searched first.
	Dir string
	// Kubernetes and MySQL are versions such as "1.31" or "1.34.3". Where one is set,
	// a program of another version is passed over.
	Kubernetes, MySQL string
	// Progress is told about installs, a line at a time. It may be nil.
	Progress io.Writer
}

// Validate reports a version that is not written as one, or is too old.
func (o Options) Validate() error {
	_, kubernetesErr := kubernetes.parse(o.Kubernetes)
	_, mysqlErr := mysql.parse(o.MySQL)
	return errors.Join(kubernetesErr, mysqlErr)
}

// Find returns the absolute path of a program, which it installs if need be.
func Find(ctx context.Context, program Program, options Options) (string, error) {
	if !slices.Contains(Programs(), program) {
		return "", fmt.Errorf("there is no %s for %s", program, runtime.GOOS)
	}
	wanted, err := options.wanted(ctx, program)
	if err != nil {
		return "", err
	}
	found, err := options.locate(ctx, program, wanted)
	if err != nil || found.Path != "" {
		return found.Path, err
	}
	if program.suite() == kubernetes {
		if err := options.refuseOldServers(ctx); err != nil {
			return "", err
		}
	}
	return options.install(ctx, program, cmp.Or(wanted, program.suite().standard))
}

// Found says where a program is. Only Program is set for one that has yet to be installed.
type Found struct {
	Program Program
	Path    string
	Version string
	// Origin is "option", "SEATRIAL_TOOLS", "KUBEBUILDER_ASSETS", "cache" or, for crun and Helm, "PATH".
	Origin string
}

// List says what Find would return for each program, and installs nothing.
func List(ctx context.Context, options Options) ([]Found, error) {
	var list []Found
	for _, program := range Programs() {
		wanted, err := options.wanted(ctx, program)
		if err != nil {
			return nil, err
		}
		found, err := options.locate(ctx, program, wanted)
		if err == nil && found.Path != "" && found.Version == "" {
			found.Version, err = program.versionAt(ctx, found.Path)
		}
		if err != nil {
			return nil, err
		}
		list = append(list, found)
	}
	return list, nil
}

// wanted returns the version that a program must have, or "" if any will do.
func (o Options) wanted(ctx context.Context, program Program) (string, error) {
	switch program {
	case MySQLD:
		return mysql.parse(o.MySQL)
	case Crun, Helm:
		return "", nil
	}
	if o.Kubernetes != "" || program != ControllerManager {
		return kubernetes.parse(o.Kubernetes)
	}
	// envtest's assets have an API server but no controller manager, and one that
	// is newer than its API server waits for kinds that are not served.
	server, err := o.locate(ctx, APIServer, "")
	if err != nil || server.Path == "" || isProgram(filepath.Join(filepath.Dir(server.Path), string(program))) {
		return "", err
	}
	version, err := APIServer.versionAt(ctx, server.Path)
	if err != nil {
		return "", err
	}
	return minor(version), nil
}

func (o Options) locate(ctx context.Context, program Program, wanted string) (Found, error) {
	for _, place := range []struct{ origin, dir string }{
		{"option", o.Dir},
		{dirVariable, os.Getenv(dirVariable)},
		{assetsVariable, os.Getenv(assetsVariable)},
	} {
		if place.dir == "" {
			continue
		}
		dir, err := filepath.Abs(place.dir)
		if err == nil {
			_, err = os.ReadDir(dir)
		}
		// KUBEBUILDER_ASSETS is set for another tool, and may well be stale.
		if err != nil && place.origin != assetsVariable {
			return Found{}, fmt.Errorf("the directory of programs (%s): %w", place.origin, err)
		}
		found := Found{Program: program, Path: filepath.Join(dir, string(program)), Origin: place.origin}
		if _, err := os.Lstat(found.Path); err != nil {
			continue
		}
		if !isProgram(found.Path) {
			return Found{}, fmt.Errorf("%s (%s) is not an executable file", found.Path, place.origin)
		}
		if wanted == "" {
			if err := refuseOld(ctx, found); err != nil {
				return Found{}, err
			}
			return found, nil
		}
		if found.Version, err = program.versionAt(ctx, found.Path); err != nil {
			return Found{}, err
		}
		if satisfies(found.Version, wanted) {
			return found, nil
		}
	}
	found := cached(program, cmp.Or(wanted, program.suite().standard))
	if found.Path == "" {
		// Why one is passed over matters only if none can be installed, and missing then says so.
		found, _ = onPath(ctx, program)
	}
	return found, nil
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
