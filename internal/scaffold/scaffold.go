// Package scaffold writes a Setup and a first scenario for an operator project.
//
// installation.go finds what the project deploys and program.go what its image
// runs; setup.go makes a Setup of both. sample.go chooses an object to apply,
// trial.go sees what becomes of it, and lifecycle.go expects that from then on.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/seatrial/seatrial/internal/host/tools"
	"github.com/seatrial/seatrial/internal/scenario/source"
	"github.com/seatrial/seatrial/internal/scenario/yamlfile"
)

// Options describe the host on which the files are to run.
type Options struct {
	// NoPodFiles is set where a process cannot be given the files of its pod.
	NoPodFiles bool
	// Tools says where Helm is.
	Tools tools.Options
}

// Draft is the two files as they stand.
type Draft struct {
	// Setup and Scenario are their paths.
	Setup, Scenario string

	project   *project
	templates *template.Template
	setup     *setup
	lifecycle lifecycle
}

// Finding is a part of the project, such as its CRDs, and the paths that hold it.
type Finding struct {
	What  string
	Paths []string
}

// Found lists what the files use of the project.
func (d *Draft) Found() []Finding {
	found := append(d.setup.findings(), Finding{"sample", []string{d.lifecycle.sample.path}}, Finding{"it needs", d.lifecycle.Needs.Files})
	return slices.DeleteFunc(found, func(f Finding) bool { return len(f.Paths) == 0 || f.Paths[0] == "" })
}

// Notes say what the user should look at, or supply.
func (d *Draft) Notes() []string {
	return slices.Concat(d.project.notes, d.setup.notes, d.lifecycle.notes)
}

// Derive gives the text of a Setup for the project at root, as if it were a file in dir. It writes and runs nothing.
func Derive(root, dir string, options Options) (setup []byte, notes []string, err error) {
	d, err := newDraft(root, dir, options)
	if err != nil {
		return nil, nil, err
	}
	setup, err = d.word("setup.tmpl", d.setup)
	return setup, d.Notes(), err
}

// Write scaffolds the project at root into dir, only by reading it. If either file exists, it writes nothing.
func Write(root, dir string, options Options) (*Draft, error) {
	for _, name := range []string{SetupName, ScenarioName} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists, and init overwrites nothing; remove it, or choose another directory with --dir", path)
		}
	}
	d, err := newDraft(root, dir, options)
	if err != nil {
		return nil, err
	}
	d.lifecycle = untried(d.project.samples(d.setup)[0])
	setup, scenario, err := d.texts()
	if err != nil {
		return nil, err
	}
	if err := create(d.Setup, setup); err != nil {
		return nil, err
	}
	if err := create(d.Scenario, scenario); err != nil {
		return nil, errors.Join(err, os.Remove(d.Setup))
	}
	return d, nil
}

// The files, and the folder of the project that they go to unless another is named.
const (
	DefaultDir   = "scenarios"
	SetupName    = "setup.yaml"
	ScenarioName = "lifecycle.yaml"
)

func newDraft(root, dir string, options Options) (d *Draft, err error) {
	d = &Draft{Setup: filepath.Join(dir, SetupName), Scenario: filepath.Join(dir, ScenarioName)}
	if d.project, err = survey(root, options); err != nil {
		return nil, err
	}
	if d.setup, err = d.project.likeliestSetup(); err != nil {
		return nil, err
	}
	d.templates, err = templatesFor(root, dir)
	return d, err
}

func (d *Draft) texts() (setup, scenario []byte, err error) {
	if setup, err = d.word("setup.tmpl", d.setup); err != nil {
		return nil, nil, err
	}
	scenario, err = d.word("scenario.tmpl", d.lifecycle)
	return setup, scenario, err
}

// save replaces the files that Write made.
func (d *Draft) save() error {
	setup, scenario, err := d.texts()
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(d.Setup, setup, 0o666), os.WriteFile(d.Scenario, scenario, 0o666))
}

func (d *Draft) word(name string, data any) ([]byte, error) {
	var text bytes.Buffer
	err := d.templates.ExecuteTemplate(&text, name, data)
	return text.Bytes(), err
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
