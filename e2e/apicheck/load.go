package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// listedPackage is what `go list` says of a package.
type listedPackage struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
	DepOnly                 bool
	Module                  struct{ Main bool }
}

func goList(dir string, args ...string) (packages []listedPackage, err error) {
	command := exec.Command("go", append([]string{"list", "-json=ImportPath,Dir,Export,GoFiles,DepOnly,Module"}, args...)...)
	var complaint strings.Builder
	command.Dir, command.Stderr = dir, &complaint
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &complaint)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var listed listedPackage
		if err := decoder.Decode(&listed); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		packages = append(packages, listed)
	}
	return packages, nil
}

// describeModule returns a file of declarations for each promised package, and the importer of other modules' packages.
func describeModule(dir string) (*txtar.Archive, types.Importer, error) {
	packages, err := goList(dir, append([]string{"-deps"}, promised...)...)
	if err != nil {
		return nil, nil, err
	}
	dependencies, err := compiledDependencies(dir, packages)
	if err != nil {
		return nil, nil, err
	}
	api, checker := &txtar.Archive{}, newChecker(dependencies)
	for _, listed := range packages {
		if !listed.Module.Main {
			continue
		}
		sources := map[string][]byte{}
		for _, name := range listed.GoFiles {
			file := filepath.Join(listed.Dir, name)
			if sources[file], err = os.ReadFile(file); err != nil {
				return nil, nil, err
			}
		}
		checked, err := checker.check(listed.ImportPath, sources)
		if err != nil {
			return nil, nil, err
		}
		if !listed.DepOnly && !isInternal(checked) {
			api.Files = append(api.Files, txtar.File{Name: listed.ImportPath, Data: describe(checked)})
		}
	}
	return api, dependencies, nil
}

func isInternal(p *types.Package) bool {
	return p != nil && slices.Contains(strings.Split(p.Path(), "/"), "internal")
}

// compiledDependencies imports from the build cache, which the tests fill anyway.
func compiledDependencies(dir string, packages []listedPackage) (types.Importer, error) {
	args := []string{"-export", "errors"} // With no package named, go list would take the directory's.
	for _, listed := range packages {
		if !listed.Module.Main {
			args = append(args, listed.ImportPath)
		}
	}
	compiled, err := goList(dir, args...)
	if err != nil {
		return nil, err
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		i := slices.IndexFunc(compiled, func(listed listedPackage) bool { return listed.ImportPath == path })
		if i < 0 {
			return nil, fmt.Errorf("%s is no longer a dependency", path)
		}
		return os.Open(compiled[i].Export)
	}), nil
}

// checker type-checks declarations. A package can import those checked before it.
type checker struct {
	files        *token.FileSet
	checked      map[string]*types.Package
	dependencies types.Importer
}

func newChecker(dependencies types.Importer) *checker {
	return &checker{files: token.NewFileSet(), checked: map[string]*types.Package{}, dependencies: dependencies}
}

func (c *checker) Import(path string) (*types.Package, error) {
	if checked, ok := c.checked[path]; ok {
		return checked, nil
	}
	return c.dependencies.Import(path)
}

func (c *checker) check(path string, sources map[string][]byte) (*types.Package, error) {
	var files []*ast.File
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		file, err := parser.ParseFile(c.files, name, sources[name], parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	config := types.Config{Importer: c, IgnoreFuncBodies: true}
	checked, err := config.Check(path, c.files, files, nil)
	c.checked[path] = checked
	return checked, err
}
