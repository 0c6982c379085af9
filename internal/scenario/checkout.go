package scenario

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/host/revision"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// checkout has a version's paths lead to the files of a git revision.
type checkout struct {
	revision, repository string
	keep                 []Path
	tree                 revision.Tree
}

func (c *checkout) keys() []key {
	return []key{
		someText.key("git", &c.revision, "A tag, branch or commit. Each of the version's paths that lies in the repository leads to the file as it was then."),
		existingDirectory.key("repository", &c.repository, "A directory of that repository. The default is that of the file."),
		listOf("list of paths", filePath).key("keep", &c.keep, "Paths that lead to today's files all the same, such as a test's own manifests."),
	}
}

// open gets the files of the revision that the version n names, if any, and reports whether that went well.
func (c *checkout) open(r *reader, n *yamlfile.Node) bool {
	git := n.Get("git")
	if git == nil {
		for _, name := range present(n, []string{"repository", "keep"}) {
			r.failf(keyOf(n, name), "%q goes with \"git\"", name)
		}
		return true
	}
	if r.hasPending(git) {
		if r.closed() {
			r.failf(git, "a revision is needed before the run, so ${{ }} can use only vars in it")
		}
		return false
	}
	dir := r.workingDirectory(c.repository, git)
	var err error
	c.tree, err = once(&r.manifests.revisions, dir+"\x00"+c.revision, func(string) (revision.Tree, error) { return revision.Export(dir, c.revision) })
	if err != nil {
		r.report(git.Position.Errorf("git: %w", err))
	}
	return err == nil
}

func (c *checkout) ifAny() *checkout {
	if c.revision == "" {
		return nil
	}
	return c
}

// locate gives the place of a path in the revision. It is the path itself without one, outside the repository, or if it is kept.
func (c *checkout) locate(path string) (_ string, moved bool) {
	if c == nil {
		return path, false
	}
	if slices.ContainsFunc(c.keep, func(kept Path) bool {
		_, inside := below(kept.Path, path)
		return inside
	}) {
		return path, false
	}
	return c.move(path)
}

func (c *checkout) move(path string) (_ string, moved bool) {
	if relative, inside := below(c.tree.Root, path); inside {
		return filepath.Join(c.tree.Copy, relative), true
	}
	return path, false
}

func below(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(yamlfile.Physical(dir), yamlfile.Physical(path))
	return relative, err == nil && filepath.IsLocal(relative)
}

// existingThen gives the place in the revision of the path in n, and reports it if the revision lacks that.
func (r *reader) existingThen(n *yamlfile.Node, path string) (_ string, ok bool) {
	then, moved := r.checkout.locate(path)
	if _, err := os.Stat(then); moved && err != nil {
		r.failf(n, "%s is not in the revision %s; give the version the path as it was then, or name today's in `keep`", path, r.checkout.revision)
		return path, false
	}
	return then, true
}

// moveProgram has a controller run the revision's program, in the revision's directory.
func (r *reader) moveProgram(c *Controller, n *yamlfile.Node) {
	if r.checkout == nil {
		return
	}
	if len(c.Command) > 0 && filepath.IsAbs(c.Command[0]) {
		c.Command[0], _ = r.existingThen(n, c.Command[0])
	}
	var moved bool
	// A scenario's directory is often younger than the revision.
	if c.Dir, moved = r.checkout.move(c.Dir); moved {
		if err := os.MkdirAll(c.Dir, 0o755); err != nil {
			r.failf(n, "%w", err)
		}
	}
}
