package scenario

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/phrase"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// locate resolves a path against the file that wrote it. If that file was
// reached through a symbolic link, what lies beside the real file comes first.
func locate(at source.Position, written string) string {
	beside := at.Path(written)
	target, err := filepath.EvalSymlinks(at.File)
	if err != nil || filepath.IsAbs(written) {
		return beside
	}
	physical := filepath.Join(filepath.Dir(target), written)
	there, err := os.Stat(physical)
	if err != nil {
		return beside
	}
	if here, err := os.Stat(beside); err == nil && os.SameFile(here, there) {
		return beside
	}
	return physical
}

func (r *reader) absolute(n *yamlfile.Node, path string) string {
	absolute, err := yamlfile.Abs(path)
	if err != nil {
		r.failf(n, "%w", err)
	}
	return absolute
}

// existing resolves the path in n, and reports it if nothing is there.
func (r *reader) existing(n *yamlfile.Node) (path string, ok bool) {
	if !n.IsScalar() || n.Text == "" {
		r.want(n, "a path")
		return "", false
	}
	if path, ok = r.existingThen(n, locate(n.Position, n.Text)); !ok {
		return path, false
	}
	r.need(Input{Path: path})
	_, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.failf(n, "%s does not exist%s", path, suggestSibling(path, n.Text))
	case err != nil:
		r.failf(n, "%w", err)
	}
	return path, err == nil
}

func suggestSibling(path, written string) string {
	entries, _ := os.ReadDir(filepath.Dir(path))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	// The extension, which most files share, must not make two names seem alike.
	stem := func(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
	name, _ := phrase.Nearest(filepath.Base(path), names)
	if _, near := phrase.Nearest(stem(filepath.Base(path)), []string{stem(name)}); near && name != "" && name != filepath.Base(path) {
		return "; did you mean " + filepath.Join(filepath.Dir(written), name) + "?"
	}
	if filepath.IsAbs(written) {
		return ""
	}
	return "; a path is relative to the file that writes it"
}

var pathSchema = scalarSchema

var filePath = form[Path]{noun: "path", schema: pathSchema, paths: true, read: func(r *reader, n *yamlfile.Node) Path {
	path, _ := r.existing(n)
	return Path{Path: path, Position: n.Position}
}}

const pathsOrCharts = "list of paths or [charts](#charts)"

// manifestPath is a path to manifests that are installed as they are, or a chart.
// They must include an object of one of the kinds, if any are given.
func manifestPath(kinds ...string) form[Path] {
	return form[Path]{noun: "path or [chart](#charts)", schema: either(pathSchema, chartSchema), paths: true, read: func(r *reader, n *yamlfile.Node) Path {
		path, objects := r.manifestsAt(n)
		if len(objects) > 0 && len(kinds) > 0 && !slices.ContainsFunc(objects, func(o manifest.Object) bool { return slices.Contains(kinds, o.GetKind()) }) {
			r.failf(n, "%s holds no %s", path.Path, phrase.List(kinds, "or"))
		}
		return path
	}}
}

// manifestsAt reads a path or a chart. It gives the objects only at load.
func (r *reader) manifestsAt(n *yamlfile.Node) (path Path, objects []manifest.Object) {
	path, ok := r.pathOrChart(n)
	if !ok || r.outline == nil {
		return path, nil
	}
	var err error
	if path.Chart == nil {
		objects, err = r.manifests.objects(path.Path)
		r.report(err)
	} else {
		objects, err = path.Chart.Render()
		r.reportChart(err, n)
		r.noteSecrets(objects)
	}
	r.learnKinds(objects)
	return path, objects
}

// Objects reads what is at the path now. The objects may be shared, and must not be changed.
func (p Path) Objects() (objects []manifest.Object, err error) {
	if p.Chart != nil {
		objects, err = p.Chart.Render()
	} else {
		objects, err = manifest.Read(p.Path)
	}
	if err != nil {
		return nil, p.Position.Errorf("%w", err)
	}
	return objects, nil
}

// optionalPath previews a path that only a run can expand as it is written, so
// that the preview tells it from none.
func optionalPath(path form[Path]) form[*Path] {
	f := optional(path)
	f.unexpanded = func(text string) *Path { return &Path{Path: text} }
	return f
}

var (
	existingFile      = existingPath("file")
	existingDirectory = existingPath("directory")
)

// existingPath is the absolute path of a "file" or a "directory" that is there at load.
func existingPath(wanted string) form[string] {
	return form[string]{noun: "path", schema: pathSchema, paths: true, read: func(r *reader, n *yamlfile.Node) string {
		path, ok := r.existing(n)
		if !ok {
			return ""
		}
		found := "file"
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			found = "directory"
		}
		if found != wanted {
			r.failf(n, "%s is a %s; want a %s", path, found, wanted)
		}
		return r.absolute(n, path)
	}}
}

var directory = form[string]{
	noun: "path", schema: pathSchema, paths: true,
	read: func(r *reader, n *yamlfile.Node) string {
		if !n.IsScalar() {
			r.want(n, "a path")
			return ""
		}
		// An earlier step may make the directory, so it need not exist yet.
		return r.absolute(n, locate(n.Position, n.Text))
	},
}

// workingDirectory gives dir, or else the directory of the file that wrote command.
func (r *reader) workingDirectory(dir string, command *yamlfile.Node) string {
	if dir != "" {
		return dir
	}
	return r.absolute(command, locate(command.Position, "."))
}

// program is a command as a list of words.
var program = func() form[[]string] {
	f := atLeastOne(listOf("list of text", anyText))
	read := f.read
	f.read = func(r *reader, n *yamlfile.Node) []string {
		if n.Kind == yamlfile.String && strings.Contains(n.Text, " ") {
			if _, err := os.Stat(locate(n.Position, n.Text)); err != nil {
				r.failf(n, "want a list of words, such as [./manager, --verbose] or [sh, -c, LINE], got %s", n.Describe())
			}
		}
		return read(r, n)
	}
	return f
}()

// anchor makes a command's program absolute, unless it is a bare name.
func anchor(command []string, dir string) {
	if len(command) > 0 && strings.Contains(command[0], "/") && !filepath.IsAbs(command[0]) {
		command[0] = filepath.Join(dir, command[0])
	}
}

// manifestCache reads each path once, however many scenarios and runs use it.
type manifestCache struct {
	documentsByPath, objectsByPath, revisions sync.Map
}

func (c *manifestCache) documents(path string) ([]*yamlfile.Node, error) {
	return once(&c.documentsByPath, path, manifest.Documents)
}

func (c *manifestCache) objects(path string) ([]manifest.Object, error) {
	return once(&c.objectsByPath, path, manifest.Read)
}

func once[T any](results *sync.Map, path string, read func(string) (T, error)) (T, error) {
	result, _ := results.LoadOrStore(path, sync.OnceValues(func() (T, error) { return read(path) }))
	return result.(func() (T, error))()
}
