package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The reasons why a path names no program, which a caller may have advice for.
var (
	ErrNoFile    = errors.New("there is no program")
	ErrDirectory = errors.New("is a directory")
)

// LookPath finds a program as a shell would that ran in dir with a run's PATH.
func LookPath(name, dir, path string) (string, error) {
	if strings.ContainsRune(name, filepath.Separator) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		switch info, err := os.Stat(name); {
		case errors.Is(err, fs.ErrNotExist):
			return "", fmt.Errorf("%w %s", ErrNoFile, name)
		case err != nil:
			return "", err
		case info.IsDir():
			return "", fmt.Errorf("%s %w", name, ErrDirectory)
		}
		if _, err := exec.LookPath(name); err != nil {
			return "", fmt.Errorf("%s is not executable", name)
		}
		return name, nil
	}
	for _, entry := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(entry, name)); err == nil && filepath.IsAbs(found) {
			return found, nil
		}
	}
	if _, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
		return "", fmt.Errorf("there is no program %q beside seatrial or on PATH; for the one in %s, write ./%[1]s", name, dir)
	}
	return "", fmt.Errorf("there is no program %q beside seatrial or on PATH", name)
}

// Environ is the user's environment, less the variables that lead to their own
// cluster whatever KUBECONFIG says.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "KUBERNETES_") || strings.HasPrefix(pair, "HELM_KUBE") || strings.HasPrefix(pair, "KUBECACHEDIR=")
	})
}
