// Package revision gives the files of a git revision, and leaves the repository as it is.
package revision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/host/tools"
)

// Tree is a revision's files.
type Tree struct {
	// Root is the top of the repository's working tree, and Copy the directory that stands for it.
	Root, Copy string
}

// Export writes out a revision of the repository that holds dir. The copy stays
// in the cache under its commit's name, so that Go's build cache knows it again.
func Export(dir, revision string) (Tree, error) {
	root, err := git(dir, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return Tree{}, fmt.Errorf("find the repository of %s: %w", dir, err)
	}
	commit, err := git(root, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return Tree{}, fmt.Errorf("the repository %s has no revision %q; a shallow clone may need `git fetch --tags --unshallow`", root, revision)
	}
	cache, err := tools.CacheDir()
	if err != nil {
		return Tree{}, err
	}
	// A program that is built from the root is named after it.
	tree := Tree{Root: root, Copy: filepath.Join(cache, "revisions", commit, filepath.Base(root))}
	if _, err := os.Stat(tree.Copy); err == nil {
		return tree, nil
	}
	if err := write(root, commit, tree.Copy); err != nil {
		return Tree{}, fmt.Errorf("write out %s: %w", revision, err)
	}
	return tree, nil
}

// write uses an index of its own. `git archive` would leave out what is marked export-ignore.
func write(root, commit, target string) (err error) {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(filepath.Dir(target), ".partial-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stage)) }()
	files, env := filepath.Join(stage, "files"), []string{"GIT_INDEX_FILE=" + filepath.Join(stage, "index")}
	if err := os.Mkdir(files, 0o755); err != nil {
		return err
	}
	if _, err := git(root, env, "read-tree", "--no-sparse-checkout", commit); err != nil {
		return err
	}
	if _, err := git(root, env, "checkout-index", "--all", "--prefix="+files+"/"); err != nil {
		return err
	}
	// Another command may have been quicker.
	if err := os.Rename(files, target); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

func git(dir string, env []string, args ...string) (string, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return "", err
	}
	// Inside a hook, these name the repository that is being committed to.
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	var stdout, stderr bytes.Buffer
	code, err := proc.Run(context.Background(), proc.Spec{Path: program, Dir: dir, Args: args, Env: append(inherited, env...), Stdout: &stdout, Stderr: &stderr})
	if err == nil && code != 0 {
		err = fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(stdout.String()), err
}
