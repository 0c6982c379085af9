package watch

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/host/proc"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/scenario/manifest"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// selection is whatever is at an absolute path and, if that is a directory, some of its files.
type selection struct {
	path      string
	takes     filter
	recursive bool
	// output says that a run may be what writes the file.
	output bool
}

// filter is one of these, or else a list of extensions.
type filter string

const (
	nothing    filter = ""
	everything filter = "everything"
	documents  filter = "documents"
)

// unsaved matches hidden files, and what editors keep beside the one that is open.
var unsaved = regexp.MustCompile(`^[.#]|~$|\.(sw[a-p]|bak|orig|tmp)$|___jb_\w+___$`)

func (f filter) accepts(name string) bool {
	switch {
	case unsaved.MatchString(name):
		return false
	case f == everything:
		return true
	case f == documents:
		return yamlfile.HasExtension(name)
	}
	return slices.Contains(strings.Fields(string(f)), filepath.Ext(name)) && !strings.HasSuffix(name, "_test.go")
}

func absolute(path string) string {
	// Without a working directory, no scenario can be read either.
	found, _ := yamlfile.Abs(path)
	return found
}

func (w *Watcher) selectInputs(ctx context.Context, v *view, inputs []scenario.Input) (all []selection) {
	for _, path := range w.options.Also {
		all = append(all, selection{path: absolute(path), takes: everything, recursive: true})
	}
	// The directory of a Go package is not one of manifests.
	done := map[string]bool{}
	for _, input := range inputs {
		if input.Package != "" {
			done[input.Package] = true
			all = append(all, w.sourcesOf(ctx, v, goPackage{input.Package, input.Dir}).selections...)
		}
	}
	for _, input := range inputs {
		if len(input.Command) > 0 {
			all = append(all, selectCommand(input)...)
		} else if path := absolute(input.Path); input.Path != "" && !done[path] {
			done[path] = true
			all = append(all, selectPath(path)...)
		}
	}
	return all
}

func selectPath(path string) []selection {
	files, trees := manifest.Inputs(path)
	all := []selection{{path: path, takes: documents}}
	if len(files)+len(trees) > 0 {
		all[0].takes = nothing
	}
	for _, file := range files {
		all = append(all, selection{path: absolute(file)})
	}
	for _, tree := range trees {
		all = append(all, selection{path: absolute(tree), takes: everything, recursive: true})
	}
	return all
}

var (
	wordInCommand = regexp.MustCompile(`[^\s'"=;|&<>()]+`)
	// languages gives the extension of a script those of the modules that it may import.
	languages = map[string]filter{".py": ".py", ".rb": ".rb", ".sh": ".sh", ".bash": ".bash .sh", ".js": ecma, ".mjs": ecma, ".cjs": ecma, ".ts": ecma}
)

const ecma = ".js .mjs .cjs .ts"

// selectCommand takes each word for the name of a file that the command may read, or write.
func selectCommand(input scenario.Input) (all []selection) {
	if program := input.Command[0]; filepath.IsAbs(program) {
		all = append(all, selection{path: program})
	} else if self, err := os.Executable(); err == nil && input.Controller {
		if found, err := proc.LookPath(program, input.Dir, filepath.Dir(self)+string(filepath.ListSeparator)+os.Getenv("PATH")); err == nil {
			all = append(all, selection{path: found})
		}
	}
	for at, word := range wordInCommand.FindAllString(strings.Join(input.Command, " "), -1) {
		path := word
		if !filepath.IsAbs(word) {
			path = filepath.Join(input.Dir, word)
		} else if at > 0 {
			// It is more likely a device, or a path in a container.
			continue
		}
		modules, isScript := languages[filepath.Ext(word)]
		if strings.ContainsAny(word, "./") {
			all = append(all, selection{path: path, output: !isScript})
		}
		if isScript && input.Controller && exists(path) {
			all = append(all, selection{path: filepath.Dir(path), takes: modules, recursive: true})
		}
	}
	return all
}
