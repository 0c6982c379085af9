package scaffold

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// project is what is known of an operator project. Its paths are relative to root.
type project struct {
	root string
	Options
	// files are the names of all that it holds.
	files     []string
	manifests manifests
	crds      []placed[crd]
	mains     []code
	builds    []build
	stages    []stage
	remarks
}

// remarks are for the user.
type remarks struct{ notes []string }

func (r *remarks) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// Root returns the project that a directory belongs to: the nearest at or above it that
// kubebuilder or operator-sdk made, or else that has a program's go.mod, or is a repository.
func Root(dir string) (root string, found bool) {
	for root = yamlfile.Physical(dir); ; root = filepath.Dir(root) {
		has := func(name string) bool {
			_, err := os.Stat(filepath.Join(root, name))
			return err == nil
		}
		// Tests often have a module of their own.
		if has("PROJECT") || has("watches.yaml") || has(".git") || has("go.mod") && (has("main.go") || has("cmd")) {
			return root, true
		}
		if root == filepath.Dir(root) {
			return "", false
		}
	}
}

func survey(root string, options Options) (*project, error) {
	if _, err := os.ReadDir(root); err != nil {
		return nil, yamlfile.FileError(root, err)
	}
	p := &project{root: root, Options: options}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			// What cannot be read is of no use to a scenario either.
		case entry.IsDir() && name != "." && passedOver(entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
		default:
			// Reading a pipe would never end.
			if info, err := os.Stat(p.locate(name)); err == nil && info.Mode().IsRegular() {
				p.files = append(p.files, name)
			}
		}
		return nil
	})
	p.manifests = readManifests(root, p.find(func(base string) bool { return yamlfile.HasExtension(base) && base[0] != '.' }))
	p.crds = crdsOf(p.manifests)
	p.mains = readCode(root, p.find(func(base string) bool { return strings.HasSuffix(base, ".go") && !strings.HasSuffix(base, "_test.go") }))
	p.readBuilds()
	return p, err
}

func passedOver(dir string) bool {
	switch dir {
	case "vendor", "node_modules", "bin", "seatrial-out":
		return true
	}
	return strings.HasPrefix(dir, ".") || strings.HasPrefix(dir, "_")
}

func (p *project) locate(name string) string { return filepath.Join(p.root, name) }

// find returns the files whose base names are wanted.
func (p *project) find(wanted func(base string) bool) []string {
	return slices.DeleteFunc(slices.Clone(p.files), func(name string) bool { return !wanted(path.Base(name)) })
}

// text is "" for a file that cannot be read.
func (p *project) text(name string) string {
	if !slices.Contains(p.files, name) {
		return ""
	}
	data, _ := yamlfile.ReadBytes(p.locate(name))
	return yamlfile.Decode(data)
}

// document is the first in a YAML file, or an empty one.
func (p *project) document(name string) *yamlfile.Node {
	if slices.Contains(p.files, name) {
		if documents, _ := yamlfile.Read(p.locate(name)); len(documents) > 0 {
			return documents[0]
		}
	}
	return &yamlfile.Node{}
}

// itemsOf gives the list under a key, if there is one.
func itemsOf(n *yamlfile.Node, key string) []*yamlfile.Node {
	if list := n.Get(key); list != nil {
		return list.Items
	}
	return nil
}

func (p *project) module() string { return modfile.ModulePath([]byte(p.text("go.mod"))) }

// name is the module's, without its major version, or else the directory's.
func (p *project) name() string {
	if prefix, _, _ := module.SplitPathVersion(p.module()); prefix != "" {
		return path.Base(prefix)
	}
	return filepath.Base(yamlfile.Physical(p.root))
}
