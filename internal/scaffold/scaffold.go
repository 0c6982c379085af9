// Package scaffold writes a Setup and a first scenario for an operator project.
//
// It only reads the project: nothing is built or run. manifests.go finds the YAML
// and code.go the Go; setup.go and sample.go draw the conclusions, which the
// templates word.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Result says what Write did.
type Result struct {
	// Setup and Scenario are the paths of the two files.
	Setup, Scenario string
	// Found lists what they use of the project, and Notes what the user should look at.
	Found []Finding
	Notes []string
}

// Finding is a part of the project, such as its CRDs, and the paths that hold it.
type Finding struct {
	What  string
	Paths []string
}

// project is what is known of an operator project. Its paths are relative to root.
type project struct {
	root      string
	manifests manifests
	code      code
	notes     []string
}

func (p *project) notef(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// Write scaffolds the project at root into dir. If either file exists, it writes nothing.
func Write(root, dir string) (Result, error) {
	result := Result{Setup: filepath.Join(dir, "setup.yaml"), Scenario: filepath.Join(dir, "lifecycle.yaml")}
	for _, path := range []string{result.Setup, result.Scenario} {
		if _, err := os.Lstat(path); err == nil {
			return Result{}, fmt.Errorf("%s exists, and init overwrites nothing; remove it, or choose another directory with --dir", path)
		}
	}
	p, err := survey(root)
	if err != nil {
		return Result{}, err
	}
	setup, err := p.setup()
	if err != nil {
		return Result{}, err
	}
	first := p.scenario(setup)
	result.Found, result.Notes = setup.findings(first.Sample), p.notes

	templates, err := templatesFor(root, dir)
	if err != nil {
		return Result{}, err
	}
	var setupText, scenarioText bytes.Buffer
	err = errors.Join(templates.ExecuteTemplate(&setupText, "setup.tmpl", setup), templates.ExecuteTemplate(&scenarioText, "scenario.tmpl", first))
	if err != nil {
		return Result{}, err
	}
	if err := create(result.Setup, setupText.Bytes()); err != nil {
		return Result{}, err
	}
	if err := create(result.Scenario, scenarioText.Bytes()); err != nil {
		return Result{}, errors.Join(err, os.Remove(result.Setup))
	}
	return result, nil
}

func survey(root string) (*project, error) {
	if _, err := os.ReadDir(root); err != nil {
		return nil, yamlfile.FileError(root, err)
	}
	var yamlFiles, goFiles []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			// What cannot be read is of no use to a scenario either.
		case entry.IsDir() && path != "." && passedOver(entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
		case yamlfile.HasExtension(path):
			yamlFiles = append(yamlFiles, path)
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			goFiles = append(goFiles, path)
		}
		return nil
	})
	return &project{root: root, manifests: readManifests(root, yamlFiles), code: readCode(root, goFiles)}, err
}

func passedOver(dir string) bool {
	switch dir {
	case "vendor", "node_modules", "bin", "seatrial-out":
		return true
	}
	return strings.HasPrefix(dir, ".") || strings.HasPrefix(dir, "_")
}

func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

//go:embed *.tmpl
var templateFiles embed.FS

// templatesFor returns the templates, in which `path` leads from dir to a file of the project.
func templatesFor(root, dir string) (*template.Template, error) {
	toRoot, err := filepath.Rel(yamlfile.Physical(dir), yamlfile.Physical(root))
	if err != nil {
		return nil, err
	}
	return template.New("").Delims("<<", ">>").Funcs(template.FuncMap{
		"text":   scalar,
		"path":   func(path string) (string, error) { return scalar(literal(filepath.Join(toRoot, path))) },
		"indent": func(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n      ") },
	}).ParseFS(templateFiles, "*.tmpl")
}

// scalar writes text as one line of YAML.
func scalar(text string) (string, error) {
	if strings.Contains(text, "\n") {
		return fmt.Sprintf("%q", text), nil
	}
	line, err := yamlfile.Format(yamlfile.Text(text, source.Position{}))
	return strings.TrimSpace(string(line)), err
}

// literal keeps the project's own text from being expanded.
func literal(text string) string { return strings.ReplaceAll(text, "${{", "$${{") }
